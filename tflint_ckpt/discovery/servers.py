"""The application that a command such as `uvicorn app:app` or `flask run` serves.

A FastAPI or Flask application is served at `app.run()` or `uvicorn.run(app)`, at the end of a
script that makes it and has no main guard, and in a run such as `--run app:app`. Its `lifespan`,
start-up events and `before_request` functions run first. Then each handler is read as the first
request, with unknown arguments and with the results of its dependencies. If a handler saves, the
handlers are left to detours.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

SERVERS = frozenset({"fastapi", "flask", "gunicorn", "hypercorn", "uvicorn"})

_TARGET = re.compile(r"([A-Za-z_][\w.]*):([A-Za-z_]\w*)(?:\(\))?")
_MODULE = re.compile(r"[A-Za-z_][\w.]*")
_FILE_TARGET = re.compile(r"(?:\./)?([\w./]+?)(?:\.py)?(?::(\w+)(?:\(\))?)?")
_FLASK_NAMES = ("app", "application", "create_app", "make_app")
_FASTAPI_NAMES = ("app", "api")
_CHANGE_THE_SETTING = frozenset(
    {"--app-dir", "--chdir", "--env", "--env-file", "-e", "--lifespan", "--pythonpath"}
)


def applications(words: Sequence[str], env: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each module and name that the server would try, in its order."""
    server, *rest = words
    args = [part for word in rest for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    if not _CHANGE_THE_SETTING.isdisjoint(args):
        return
    if server == "flask":
        named = [value for option, value in pairwise(args) if option in ("--app", "-A")]
        named = named or ([env["FLASK_APP"]] if "FLASK_APP" in env else ["wsgi", "app"])
        yield from _in_files(named if "run" in args else [], _FLASK_NAMES)
    elif server == "fastapi":
        named = [word for word in args if word.endswith(".py")] or ["main", "app", "app/main"]
        yield from _in_files(named if args[:1] in (["run"], ["dev"]) else [], _FASTAPI_NAMES)
    else:
        yield from ((found[1], found[2]) for word in args if (found := _TARGET.fullmatch(word)))
        if server == "gunicorn":
            yield from ((word, "application") for word in args if _MODULE.fullmatch(word))


def _in_files(targets: Sequence[str], usual: Sequence[str]) -> Iterator[tuple[str, str]]:
    for found in filter(None, map(_FILE_TARGET.fullmatch, targets)):
        for name in [found[2]] if found[2] else usual:
            yield found[1].replace("/", "."), name


def defines(code: str, name: str) -> bool:
    binding = rf"^(?:\s*{name}\s*[:=]|def {name}\(|from \S+ import .*\b{name}\b)"
    return re.search(binding, code, re.MULTILINE) is not None
