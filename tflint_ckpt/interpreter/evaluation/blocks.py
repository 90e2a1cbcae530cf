"""The gaps of one path as sealed blocks, which fit those of another run that are equal."""

from typing import Any

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.inventory import Block
from tflint_ckpt.interpreter.heap import Table


class Blocks(Table[int, Block]):
    """By their numbers. One that only some paths have needs the identity of what chooses."""

    __slots__ = ()

    def merge(self, a: Block | None, b: Block | None) -> Block | None:
        only = a or b
        return only if a == b or only is None else only._replace(identity=None)

    def lacks_identity(self, entry: Block | None) -> bool:
        return entry is not None and entry.identity is None and entry.is_sealable

    def essence(self, entry: Block | None) -> tuple[Any, ...]:
        return (entry.identity if entry else "absent",)

    def labelled(self, entry: Block, identity: Identity) -> Block:
        return entry._replace(identity=identity)
