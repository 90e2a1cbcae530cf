"""Models of the standard library and of common packages: a file for each."""


def _files(*names: str) -> tuple[str, ...]:
    return tuple(f"{__name__}.{name}" for name in names)


INDEX: dict[str, tuple[str, ...]] = {
    "builtins": _files(
        "builtins.attributes",
        "builtins.classes",
        "builtins.dicts",
        "builtins.execution",
        "builtins.iteration",
        "builtins.numbers",
        "builtins.sequences",
        "builtins.sets",
        "builtins.strings",
        "builtins.type_tests",
    ),
}
"""For each top-level package, the files whose `models` cover it."""
