"""Which functions of libraries give the same result for the same arguments."""

import re
from functools import cache

from tflint_ckpt.core.identity import CLOCK, Identity, Repeats, outside
from tflint_ckpt.libraries.inert import INERT

_CHANCE = re.compile(
    r"(time|uuid|secrets|tempfile|socket|psutil|GPUtil)\b|datetime(\.\w+)?$|builtins\.(id|hash|input)$"
    r"|.*\.(utc)?(now|today)$|os\.(getpid|urandom|stat|times|access|path\.(exists|is|get[acm]time))"
    r"|.*(?i:gfile)\.(?i:exists|isdir|stat)|(?!tf\.|keras\.)(.*\.)?\w*(?i:random|shuffle|sample|rand[_n])"
    r"|.*train_test_split"
)
_CLOCK = re.compile(r"time\.(time|strftime|localtime|gmtime|ctime)$|.*\.(utc)?(now|today)$")
_LISTING = re.compile(r".*\.(?i:list_?dir\w*|scandir|walk|i?r?glob|iterdir)$")
_HIDDEN_INPUT = re.compile(
    r"builtins\.(eval|exec|execfile|globals|locals|vars|__import__)$|(sys|inspect|importlib)\b"
    r"|os\.(environ|getenv|getcwd|chdir|popen|system)|subprocess\b|(argparse|optparse|absl|gin)\b"
)
"""The result depends on the state of the process, which its arguments do not show."""
_READS = re.compile(r"(?i:read|load|open|fetch|file|dataset|make$|connect|request|from_pretrained)")


@cache
def identity(name: str) -> Identity | None:
    package = name.partition(".")[0]
    if _HIDDEN_INPUT.match(name):
        return None
    if _CHANCE.match(name):
        return outside(name, premise=CLOCK if _CLOCK.match(name) else "", repeats=Repeats.NEVER)
    if _LISTING.match(name):
        return outside(name, premise=f"files from `{name}`", repeats=Repeats.IN_ANY_ORDER)
    # The files that our models read are named one by one.
    is_modelled = package in ("builtins", "codecs", "csv", "io", "json", "numpy", "pickle", "yaml")
    is_pure = is_modelled or (package in (*INERT, "tf", "keras") and not _READS.search(name))
    return outside(name, premise="" if is_pure else f"result from `{name}`")
