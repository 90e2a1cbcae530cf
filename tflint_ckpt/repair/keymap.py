"""Key maps: JSON files from old checkpoint keys to new ones. docs/fixes.md describes the format."""

import json
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.project.writing import write_atomically

VERSION = 1

KeyMap = dict[str, str]


def read_maps(path: str | Path) -> list[KeyMap]:
    """The distinct maps in a file: a plain object, or one that `write_maps` wrote."""
    try:
        if not Path(path).is_file():
            raise ValueError("there is no such file")
        document = json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
        maps = _maps_in(document)
    except OSError as error:
        raise UsageError(f"cannot read the key map {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"cannot read the key map {path}: {error}") from error
    return [each for index, each in enumerate(maps) if each not in maps[:index]]


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"it gives '{key}' twice")
    return found


def _maps_in(document: object) -> list[KeyMap]:
    match document:
        case {"version": int(version)} if version > VERSION:
            raise ValueError(f"its format version {version} is too new; upgrade tflint-ckpt")
        case {"version": int(), "runs": dict(runs)}:
            maps = list(runs.values())
        case _:
            maps = [document]
    for each in maps:
        if not isinstance(each, dict) or not all(isinstance(new, str) for new in each.values()):
            raise ValueError('it must be a JSON object such as {"old/key": "new/key"}')
    return maps


def write_maps(folder: Path, maps: Mapping[str, KeyMap]) -> Path:
    """Write a map for each run. An earlier file stays, since older checkpoints need it."""
    names = (f"tflint-ckpt.map{f'.{number}' * (number > 1)}.json" for number in count(1))
    path = next(folder / name for name in names if not (folder / name).exists())
    text = json.dumps({"version": VERSION, "runs": maps}, indent=2)
    write_atomically(path, f"{text}\n".encode())
    return path
