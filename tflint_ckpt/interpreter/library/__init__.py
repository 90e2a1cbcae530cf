"""Models of the standard library and of common packages: a file for each."""


def _files(*names: str) -> tuple[str, ...]:
    return tuple(f"{__name__}.{name}" for name in names)


INDEX: dict[str, tuple[str, ...]] = {
    "builtins": _files(),
}
"""For each top-level package, the files whose `models` cover it."""
