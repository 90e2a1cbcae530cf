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
        "file_objects",
    ),
    **dict.fromkeys(("absl", "gflags"), _files("absl_", "argparse_")),
    **dict.fromkeys(("argparse", "optparse"), _files("argparse_")),
    **dict.fromkeys(("glob", "os", "pathlib", "posixpath"), _files("os_", "os_path")),
    **dict.fromkeys(("bz2", "codecs", "csv", "gzip", "io", "lzma"), _files("file_objects")),
    **dict.fromkeys(("_pickle", "cPickle", "dill", "joblib", "pickle"), _files("file_objects")),
    "sys": _files("sys_"),
}
"""For each top-level package, the files whose `models` cover it."""
