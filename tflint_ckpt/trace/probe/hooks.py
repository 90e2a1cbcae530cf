"""Standing in for a library's functions."""

import functools

MYPY = False
if MYPY:
    from typing import Any, Callable

    Hook = Callable[..., Any]


def around(owner, name):
    # type: (Any, str) -> Callable[[Hook], Hook]
    """Decorate a hook that takes the original `owner.name`, and then that function's arguments."""

    def decorate(hook):
        # type: (Hook) -> Hook
        original = getattr(owner, name)

        @functools.wraps(original)
        def replacement(*args, **kwargs):
            # type: (*Any, **Any) -> Any
            return hook(original, *args, **kwargs)

        # AutoGraph leaves alone what it takes for its own output.
        vars(replacement)["autograph_info__"] = None
        setattr(owner, name, replacement)
        return hook

    return decorate


def ignore(*args, **kwargs):
    # type: (*Any, **Any) -> None
    """Stand in for a function whose only effect is on disk."""
