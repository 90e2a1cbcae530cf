"""What one run can tell another about a value that it stores, and does not know itself."""

from typing import NamedTuple

from tflint_ckpt.core.identity import Identity


class Sketch(NamedTuple):
    identity: Identity | None = None
    """That of a value which is wholly unknown."""
    history: Identity | None = None
    """That of the changes to such a value."""
    length: Identity | None = None
    """That of a container's length, where it is not known."""
    items: tuple[tuple[str | int, "Sketch"], ...] = ()
    attributes: tuple[tuple[str, "Sketch"], ...] = ()
    size: int | None = None
    """The length of a short list or tuple, which may be unpacked."""
