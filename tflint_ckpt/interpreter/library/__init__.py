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
    **dict.fromkeys(("json", "simplejson", "ujson"), _files("json_")),
    **dict.fromkeys(("oyaml", "ruamel", "ruamel_yaml", "yaml"), _files("yaml_")),
    **dict.fromkeys(("ConfigParser", "configparser"), _files("configparser_")),
    **dict.fromkeys(("attrdict", "bunch", "easydict", "munch"), _files("easydict_")),
    "click": _files("click_"),
    "sys": _files("sys_"),
    "__builtin__": _files("compatibility"),
    "abc": _files("simple_types"),
    "ast": _files("introspection"),
    "collections": _files("collections", "named_tuples"),
    "contextlib": _files("contextlib"),
    "copy": _files("copying"),
    "dataclasses": _files("dataclasses"),
    "enum": _files("enums"),
    "functools": _files("functools"),
    "future": _files("compatibility"),
    "importlib": _files("introspection"),
    "inspect": _files("introspection"),
    "itertools": _files("itertools"),
    "math": _files("arithmetic"),
    "numpy": _files("numpy_", "numpy_math", "npy"),
    "operator": _files("arithmetic"),
    "past": _files("compatibility"),
    "random": _files("randomness"),
    "re": _files("regex"),
    "six": _files("compatibility"),
    "string": _files("characters"),
    "tqdm": _files("progress"),
    "types": _files("simple_types"),
    "typing": _files("named_tuples", "simple_types"),
}
"""For each top-level package, the files whose `models` cover it."""
