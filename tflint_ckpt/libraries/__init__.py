"""Models of the standard library and of common packages: a file for each."""

from tflint_ckpt.interpreter.registry import Library
from tflint_ckpt.interpreter.runtime import Meddling
from tflint_ckpt.libraries import repeatable, unit_tests
from tflint_ckpt.libraries.inert import INERT, INJECTORS, MUTATORS, REGISTRARS, RUNNERS, WRAPPERS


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
        "builtins.python2",
        "builtins.sequences",
        "builtins.sets",
        "builtins.strings",
        "builtins.type_tests",
        "stdlib.file_objects",
    ),
    **dict.fromkeys(
        ("absl", "gflags"),
        _files("settings.absl_", "settings.absl_flagsaver", "settings.argparse_", "unit_tests"),
    ),
    **dict.fromkeys(
        ("glob", "os", "pathlib", "posixpath"),
        _files("stdlib.os_", "stdlib.os_path", "stdlib.shutil_", "stdlib.shell"),
    ),
    **dict.fromkeys(("bz2", "codecs", "csv", "gzip", "io", "lzma"), _files("stdlib.file_objects")),
    **dict.fromkeys(("cStringIO", "StringIO"), _files("stdlib.file_objects")),
    **dict.fromkeys(("_pickle", "cPickle", "dill", "joblib", "pickle"), _files("settings.pickle_")),
    **dict.fromkeys(("json", "simplejson", "ujson"), _files("settings.json_")),
    **dict.fromkeys(("oyaml", "ruamel", "ruamel_yaml", "yaml"), _files("settings.yaml_")),
    **dict.fromkeys(("toml", "tomli", "tomli_w", "tomllib"), _files("settings.toml_")),
    **dict.fromkeys(("ConfigParser", "configparser"), _files("settings.configparser_")),
    **dict.fromkeys(("attrdict", "bunch", "easydict", "munch"), _files("settings.easydict_")),
    **dict.fromkeys(("addict", "ml_collections", "yacs"), _files("settings.config_dicts")),
    **dict.fromkeys(("multiprocessing", "threading"), _files("stdlib.workers", "stdlib.holders")),
    **dict.fromkeys(("contextvars", "queue", "weakref"), _files("stdlib.holders")),
    **dict.fromkeys(("importlib", "runpy"), _files("stdlib.introspection")),
    "subprocess": _files("stdlib.shell"),
    **dict.fromkeys(("mock", "unittest"), _files("stdlib.mock_", "unit_tests")),
    "argparse": _files("settings.argparse_", "settings.parsers"),
    "optparse": _files("settings.optparse_", "settings.parsers"),
    "click": _files("settings.click_", "settings.click_parameters"),
    "dotenv": _files("settings.dotenv_"),
    "fire": _files("settings.fire_"),
    "gin": _files("settings.gin_"),
    "hydra": _files("settings.hydra_", "settings.hydra_instantiate"),
    "omegaconf": _files("settings.omegaconf_"),
    "pydantic_settings": _files("settings.pydantic_settings_"),
    **dict.fromkeys(("fastapi", "flask", "uvicorn", "waitress"), _files("web")),
    "sacred": _files("settings.sacred_"),
    "tensorboard": _files("settings.hparams_"),
    "typer": _files("settings.typer_"),
    **dict.fromkeys(("bisect", "heapq"), _files("stdlib.sorted_lists")),
    **dict.fromkeys(("attr", "attrs", "pydantic"), _files("settings.field_classes")),
    "sys": _files("stdlib.sys_"),
    "__builtin__": _files("stdlib.compatibility"),
    "abc": _files("stdlib.simple_types"),
    "ast": _files("stdlib.introspection"),
    "collections": _files("stdlib.collections", "stdlib.chain_map", "stdlib.named_tuples"),
    "contextlib": _files("stdlib.contextlib"),
    "copy": _files("stdlib.copying"),
    "dataclasses": _files("stdlib.dataclasses"),
    "enum": _files("stdlib.enums"),
    "functools": _files("stdlib.functools", "stdlib.dispatch"),
    "future": _files("stdlib.compatibility"),
    "inspect": _files("stdlib.introspection"),
    "itertools": _files("stdlib.itertools"),
    "math": _files("stdlib.arithmetic"),
    "numpy": _files("numpy.functions", "numpy.arithmetic", "numpy.npy"),
    "PIL": _files("numpy.pillow"),
    "operator": _files("stdlib.arithmetic"),
    "past": _files("stdlib.compatibility"),
    "random": _files("stdlib.randomness"),
    "re": _files("stdlib.regex"),
    "shutil": _files("stdlib.shutil_"),
    "six": _files("stdlib.compatibility"),
    "string": _files("stdlib.characters"),
    "sympy": _files("sympy_"),
    "tempfile": _files("stdlib.tempfile_"),
    "tqdm": _files("stdlib.progress"),
    "types": _files("stdlib.simple_types"),
    "typing": _files("stdlib.named_tuples", "stdlib.simple_types"),
}
"""For each top-level package, the files whose `models` cover it."""

LIBRARY = Library(
    INDEX,
    INERT,
    data_methods={"reshape": "numpy.ndarray"},
    mutators=MUTATORS,
    runners=RUNNERS,
    run_test=unit_tests.run_test,
    identity=repeatable.identity,
    decorators={
        **dict.fromkeys(REGISTRARS, Meddling.NONE),
        **dict.fromkeys(INJECTORS, Meddling.DEFAULTS),
        **dict.fromkeys(WRAPPERS, Meddling.ANYTHING),
    },
)
