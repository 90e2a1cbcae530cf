"""Replacing a library's functions."""

import functools

MYPY = False
if MYPY:
    from typing import Any, Callable


def around(owner, name):
    # type: (Any, str) -> Callable[[Callable[..., Any]], None]
    """Decorates the replacement, which gets the original before the other arguments.

    A name that this version of the library lacks is left alone.
    """

    def install(replacement):
        # type: (Callable[..., Any]) -> None
        original = getattr(owner, name, None)
        if original is None:
            return

        def patched(*args, **kwargs):
            # type: (*Any, **Any) -> Any
            return replacement(original, *args, **kwargs)

        copied = [each for each in functools.WRAPPER_ASSIGNMENTS if hasattr(original, each)]
        functools.update_wrapper(patched, original, copied, ())
        setattr(owner, name, patched)

    return install


def disable(owner, *names):
    # type: (Any, *str) -> None
    for name in names:
        around(owner, name)(lambda *args, **kwargs: None)
