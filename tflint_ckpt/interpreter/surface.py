"""What becomes of the arguments and members that a model leaves out."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import Args, Kwargs, Value, opaque

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime


class Arranged(NamedTuple):
    """A call's arguments, in the order and under the names that its model has for them."""

    args: Args
    kwargs: Kwargs
    others: Kwargs = {}  # noqa: RUF012
    """Those that the model has no parameter for."""
    unread: tuple[str, ...] = ()
    """The parameters among them whose value may matter."""

    def given(self, signature: Signature) -> dict[str, Value]:
        return {**self.others, **signature.given(self.args, self.kwargs)}

    def bound(self, signature: Signature) -> dict[str, Value]:
        """The same, with the model's defaults."""
        return signature.bind((), self.given(signature))


class Surface:
    """For libraries of which nothing is known but their models."""

    def arrange(
        self, rt: Runtime, name: str, signature: Signature, args: Args, kwargs: Kwargs
    ) -> Arranged:
        return Arranged(args, kwargs)

    def call_partly_read(
        self, rt: Runtime, name: str, call: Arranged, run: Callable[[], Value]
    ) -> Value:
        """The result of a call with unread arguments. `run` gives the model's without them."""
        return opaque(run())

    def missing_member(self, rt: Runtime, owner: Value, name: str) -> Value | None:
        return opaque(owner).attribute(rt, name)

    def lacks(self, rt: Runtime, owner: Value, name: str) -> bool:
        """Whether the real object lacks a member that its model has."""
        return False

    def note_read(self, rt: Runtime, owner: Value, name: str) -> None:
        """The program reads an attribute."""

    def note_assignment(self, rt: Runtime, owner: Value, name: str) -> None:
        """The program assigns to an attribute."""
