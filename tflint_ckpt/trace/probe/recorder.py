"""Reporting what the program does, a line of JSON at a time, and deciding when to stop it."""

import itertools
import json
import os
import re
import sys
import threading
import time

from .imports import Watcher

MYPY = False
if MYPY:
    from typing import Any, Callable, Iterable, NoReturn

    Line = list[Any]  # A path from the project's root, and a line number.
    # A key, then its variable, shape and dtype, or None, and in a Keras file its layer.
    Entry = tuple[str, Any, Any, Any] | tuple[str, Any, Any, Any, str]

MAX_STEPS = 200
MAX_TRAINING_SECONDS = 2.0
"""A short loop may finish, since the code after it can save and restore too."""
GRACE_SECONDS = 10.0
"""How long to wait for a save or restore that the source gave no sign of."""

_URL = re.compile(r"(?!file:|ram:)[a-zA-Z][\w.+-]+://")
_LIBRARIES = (os.path.dirname(os.path.realpath(__file__)), os.path.dirname(os.__file__))


class Recorder(object):
    def __init__(self, request):
        # type: (dict[str, Any]) -> None
        self.request = request
        self.pending = list(request["expected"])  # type: list[dict[str, Any]]
        """The predicted saves and restores that have not been seen."""
        self.is_settled = []  # type: list[Callable[[dict[str, Any]], Any]]
        """Each tells whether the variables of an item of `pending` are settled already."""
        self.before_cut = []  # type: list[Callable[[], None]]
        """Called when training is cut short."""
        self.on_stop = []  # type: list[Callable[[str], None]]
        """Called with the reason, however the run ends."""
        self.is_waiting = []  # type: list[Callable[[], bool]]
        """Each tells whether something that was reported still awaits its variables."""
        self._channel = os.open(request["records"], os.O_WRONLY | os.O_APPEND)
        self._watcher = Watcher()
        self._paths = {}  # type: dict[str, str | None]
        # Holding the variables keeps their ids from being reused.
        self._variables = {}  # type: dict[int, tuple[int, Any]]
        self._seen = set()  # type: set[str]
        self._reported = set()  # type: set[tuple[str, str | None]]
        """What each save and restore does, with its path."""
        self._numbers = itertools.count()
        self._on_cut = []  # type: list[Callable[[dict[str, Any]], bool]]
        self._steps = 0
        self._training_since = 0.0
        sys.meta_path.insert(0, self._watcher)

    def on_import(self, module_name, callback):
        # type: (str, Callable[[Any], None]) -> None
        def patch(module):
            # type: (Any) -> None
            try:
                callback(module)
            except (AttributeError, ImportError) as error:
                self.gap("this version of {} cannot be traced: {}".format(module_name, error))

        self._watcher.watch(module_name, patch)

    def on_cut(self, callback):
        # type: (Callable[[dict[str, Any]], bool]) -> None
        """When training is cut short, `callback` is offered each item of `pending`.

        If it knows the item's variables, it calls `transfer` with `site=item["site"]` and returns
        True. `item["saver"]` is the path, first and last line that chose the variables, or None.
        """
        self._on_cut.append(callback)

    def stack(self):
        # type: () -> list[Line]
        """The user's calls that are under way, innermost first."""
        lines = []
        frame = sys._getframe()  # type: Any
        while frame is not None:
            path = self._user_path(frame.f_code.co_filename)
            if path is not None:
                lines.append([path, frame.f_lineno])
            frame = frame.f_back
        return lines

    def called_by_user(self):
        # type: () -> bool
        """Whether the nearest caller outside the probe is the user's code."""
        frame = sys._getframe()  # type: Any
        while frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
        return self._user_path(frame.f_code.co_filename) is not None

    def created(self, variable, local=False):
        # type: (Any, bool) -> None
        if id(variable) not in self._variables:
            serial = len(self._variables)
            self._variables[id(variable)] = serial, variable
            stack = self.stack()
            self._is_new([_name(variable), stack])
            self.emit(
                "variable",
                serial=serial,
                name=_name(variable),
                shape=_shape(getattr(variable, "shape", None)),
                dtype=_dtype(getattr(variable, "dtype", None)),
                trainable=bool(getattr(variable, "trainable", False)),
                local=local,
                stack=stack,
            )

    def transfer(self, kind, matching, path, entries, site=None, purpose="load", **details):
        # type: (str, str, Any, Iterable[Entry], Line | None, str, **Any) -> int | None
        """Report a save or restore and give its number, or None if it only repeats another.

        `site` stands in for the stack, where the line is not the one that is running.
        """
        stack = [site] if site else self.stack()
        variables = self.listed(entries)
        path = None if path is None else os.path.abspath(text(path))
        fact = [kind, stack, [(v["key"], v["shape"], v["dtype"]) for v in variables]]
        is_new = self._is_new(fact)
        report = json.dumps(fact), path
        if report in self._reported:
            return None
        self._reported.add(report)
        number = next(self._numbers)
        details.update(matching=matching, path=path, purpose=purpose, variables=variables)
        self.emit(kind, number=number, stack=stack, **details)
        item = self._expected(kind, stack) if is_new else None
        if item is not None:
            self.pending.remove(item)
            if not self.pending:
                self._all_seen()
        return number

    def may_write(self, path):
        # type: (Any) -> bool
        """Whether a save is carried out too. Its initial values must never replace real ones."""
        return bool(self.request["confined"]) and not is_remote(path)

    def write(self, path, save):
        # type: (Any, Callable[[], Any]) -> bool
        """Carry out a save where that is harmless, so that the program finds its files.

        This comes before `transfer`, which may end the process. It tells whether it succeeded.
        """
        if not self.may_write(path):
            return False
        try:
            save()
        except Exception:
            # The trace itself may be the cause, since it skips restores and training.
            return False
        return True

    def listed(self, entries):
        # type: (Iterable[Entry]) -> list[dict[str, Any]]
        return [self._entry(*entry) for entry in entries]

    def trained(self):
        # type: () -> None
        if self._steps == 0:
            self.emit("trained")
        settled = (any(knows(item) for knows in self.is_settled) for item in self.pending)
        if self._steps == 0 and self.request["exhaustive"] and all(settled):
            self.cut()
        self._steps += 1
        if self._steps == 1:
            self._training_since = time.time()
        elif self._steps > MAX_STEPS or time.time() - self._training_since > MAX_TRAINING_SECONDS:
            self.cut()

    def cut(self):
        # type: () -> NoReturn
        """Report the saves that the program would get to much later, and end it."""
        self.settle()
        for callback in self.before_cut:
            callback()
        self.stop("cut")

    def settle(self):
        # type: () -> None
        """Report what is pending, where its variables have been chosen."""
        items, self.pending = self.pending, []
        for item in items:
            any(callback(item) for callback in self._on_cut)

    def gap(self, message):
        # type: (str) -> None
        self.emit("gap", message=message, stack=self.stack())

    def stop(self, reason, **details):
        # type: (str, **Any) -> NoReturn
        """End at once: an exception could be caught, and threads could keep the process alive."""
        try:
            for callback in self.on_stop:
                callback(reason)
            for stream in (sys.stdout, sys.stderr):
                if not getattr(stream, "closed", True):
                    stream.flush()
        finally:
            self.emit("end", reason=reason, **details)
            os._exit(0)

    def emit(self, record, **fields):
        # type: (str, **Any) -> None
        os.write(self._channel, (json.dumps(dict(fields, record=record)) + "\n").encode("ascii"))

    def _expected(self, kind, stack):
        # type: (str, list[Line]) -> dict[str, Any] | None
        """The pending save or restore that one of these calls makes."""
        for path, line in stack:
            for item in self.pending:
                first = item["site"]
                if (item["kind"], first[0]) == (kind, path) and first[1] <= line <= item["end"]:
                    return item
        return None

    def _is_new(self, fact):
        # type: (list[Any]) -> bool
        """Training may go on for as long as it turns up something new."""
        signature = json.dumps(fact)
        if signature in self._seen:
            return False
        self._seen.add(signature)
        self._steps = 0
        return True

    def _all_seen(self):
        # type: () -> None
        if self.request["exhaustive"]:
            self.stop("done")
        timer = threading.Thread(target=self._stop_after_grace)
        timer.daemon = True
        timer.start()

    def _stop_after_grace(self):
        # type: () -> None
        time.sleep(GRACE_SECONDS)
        while any(waits() for waits in self.is_waiting):
            time.sleep(GRACE_SECONDS)
        self.stop("cut")

    def _entry(self, key, variable, shape, dtype, layer=""):
        # type: (str, Any, Any, Any, str) -> dict[str, Any]
        serial = self._variables.get(id(variable), (None,))[0]
        return dict(describe(variable, shape, dtype), key=text(key), serial=serial, layer=layer)

    def _user_path(self, filename):
        # type: (str) -> str | None
        if filename not in self._paths:
            path = os.path.realpath(filename)
            is_users = (
                os.path.isfile(path)
                and path.startswith(tuple(self.request["folders"]))
                and not path.startswith(_LIBRARIES)
                and not {"site-packages", "dist-packages"} & set(path.split(os.sep))
            )
            relative = os.path.relpath(path, self.request["root"]) if is_users else None
            self._paths[filename] = relative and relative.replace(os.sep, "/")
        return self._paths[filename]


def text(value):
    # type: (Any) -> str
    """A path or key, which may be bytes or a `Path`."""
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else "%s" % (value,)


def is_remote(path):
    # type: (Any) -> bool
    return _URL.match(text(path)) is not None


def describe(variable, shape=None, dtype=None):
    # type: (Any, Any, Any) -> dict[str, Any]
    return {
        "shape": _shape(getattr(variable, "shape", None) if shape is None else shape),
        "dtype": _dtype(getattr(variable, "dtype", None) if dtype is None else dtype),
    }


def _name(variable):
    # type: (Any) -> str
    name = getattr(variable, "path", None) or getattr(variable, "name", None) or ""
    return text(name).rsplit(":", 1)[0]


def _shape(shape):
    # type: (Any) -> list[int | None] | None
    if shape is None or getattr(shape, "ndims", 0) is None:
        return None
    dims = shape.as_list() if hasattr(shape, "as_list") else shape
    return [None if dim is None else int(dim) for dim in dims]


def _dtype(dtype):
    # type: (Any) -> str | None
    dtype = getattr(dtype, "base_dtype", dtype)
    return None if dtype is None else str(getattr(dtype, "name", dtype))
