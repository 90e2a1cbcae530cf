"""Which unknown values a run has assigned to which names."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.size_names import NamedSize, SizeNames


class Assignments(dict[tuple[bytes, str, ast.stmt], None]):
    """The digest of each value, the name, and the statement, in their order."""

    def size_names(self, variables: Iterable[Variable]) -> SizeNames:
        dims = (dim for variable in variables for dim in variable.shape or ())
        digests = {dim.identity.digest for dim in dims if dim.identity}
        if not digests:
            return SizeNames()
        sizes, statements = dict[bytes, NamedSize](), defaultdict(set)
        for digest, name, statement in self:
            statements[name].add(statement)
            if digest in digests:
                names, reads = sizes.get(digest, ((), frozenset[str]()))
                sizes[digest] = NamedSize((*names, name), reads | _names_read(statement))
        return SizeNames(sizes, frozenset(n for n, each in statements.items() if len(each) == 1))


def _names_read(statement: ast.stmt) -> set[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}
