"""Giving a name to a call, in the layout that the call already has."""

from dataclasses import dataclass

import libcst as cst

from tflint_ckpt.core.fix import Edit
from tflint_ckpt.core.location import Location

_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


@dataclass(frozen=True)
class SourceCall:
    location: Location
    text: str
    node: cst.Call

    @classmethod
    def at(cls, location: Location, text: str) -> "SourceCall | None":
        """None for other code, and for a call whose arguments are not all in sight."""
        try:
            # Brackets let it span lines as it does in its file.
            node = cst.parse_expression(f"({text})").with_changes(lpar=(), rpar=())
        except cst.ParserSyntaxError:
            return None
        if not isinstance(node, cst.Call) or any(argument.star for argument in node.args):
            return None
        return cls(location, text, node) if _code(node) == text else None

    @property
    def misplaced_name(self) -> str | None:
        """The `name=` of its initial value, as in `tf.Variable(tf.zeros([3], name="bias"))`."""
        initial = self.node.args[0].value if self.node.args else None
        given = _argument(initial, "name") if isinstance(initial, cst.Call) else None
        if given and isinstance(given.value, cst.SimpleString):
            name = given.value.evaluated_value
            return name if isinstance(name, str) else None
        return None

    def named(self, parameter: str, name: str, *, moved: bool = False) -> Edit | None:
        """With `moved`, its initial value loses the name. None where a name is computed."""
        node = self.node
        if moved:
            first, *rest = node.args
            initial = _without(cst.ensure_type(first.value, cst.Call), "name")
            node = node.with_changes(args=[first.with_changes(value=initial), *rest])
        quote = "'" if "'" in self.text and '"' not in self.text else '"'
        literal = cst.SimpleString(f"{quote}{name}{quote}")
        if given := _argument(node, parameter):
            if not isinstance(given.value, cst.SimpleString) and _code(given.value) != "None":
                return None
            arguments = [a.with_changes(value=literal) if a is given else a for a in node.args]
        elif len(node.args) == 1 and isinstance(node.args[0].value, cst.GeneratorExp):
            return None
        else:
            arguments = _appended(node, cst.Arg(literal, cst.Name(parameter), _TIGHT))
        return self._edit(_code(node.with_changes(args=arguments)))

    def _edit(self, text: str) -> Edit:
        """Only what differs, so that the fixes of nested calls do not overlap."""
        head = _shared_length(self.text, text)
        tail = _shared_length(self.text[head:][::-1], text[head:][::-1])
        start, end = self._position(head), self._position(len(self.text) - tail)
        return Edit(Location(self.location.path, *start, *end), text[head : len(text) - tail])

    def _position(self, offset: int) -> tuple[int, int]:
        *above, last = self.text[:offset].split("\n")
        return self.location.line + len(above), len(last) + (1 if above else self.location.column)


def _shared_length(a: str, b: str) -> int:
    differences = (index for index, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


def _code(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def _argument(call: cst.Call, name: str) -> cst.Arg | None:
    return next((a for a in call.args if a.keyword and a.keyword.value == name), None)


def _appended(call: cst.Call, new: cst.Arg) -> list[cst.Arg]:
    """The new argument takes over what followed the last one, so that its line stays as it was."""
    if not call.args:
        return [new]
    *rest, last = call.args
    new = new.with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg)
    comma = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
    return [
        *rest,
        last.with_changes(comma=comma, whitespace_after_arg=cst.SimpleWhitespace("")),
        new,
    ]


def _without(call: cst.Call, name: str) -> cst.Call:
    dropped = _argument(call, name)
    kept = [argument for argument in call.args if argument is not dropped]
    if dropped is None or "#" in _code(call):
        # A comment may hang on the argument, and an op's own name does no harm.
        return call
    if kept and dropped is call.args[-1]:
        ending = {"comma": dropped.comma, "whitespace_after_arg": dropped.whitespace_after_arg}
        kept[-1] = kept[-1].with_changes(**ending)
    return call.with_changes(args=kept)
