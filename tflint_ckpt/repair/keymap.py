"""Key maps: JSON files from old checkpoint keys to new ones. docs/fixes.md describes the format."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.writing import write_atomically

VERSION = 1

KeyMap = dict[str, str]

_LOG = logging.getLogger("tflint_ckpt")


@dataclass(frozen=True)
class Renaming:
    """What becomes of the keys of one checkpoint, or of several that agree."""

    run: str
    keys: KeyMap
    uncertain: bool = False
    """The automatic numbers in the old keys may be wrong."""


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
        case {"version": int(), "maps": list(items)}:
            maps = list(map(_keys_in, items))
        case _:
            maps = [document]
    for each in maps:
        if not isinstance(each, dict) or not all(isinstance(new, str) for new in each.values()):
            raise ValueError('it must be a JSON object such as {"old/key": "new/key"}')
    return maps


def _keys_in(item: object) -> Any:
    if not isinstance(item, dict) or "keys" not in item:
        raise ValueError("one of its `maps` has no `keys`")
    if item.get("uncertain"):
        _warn(str(item.get("run")))
    return item["keys"]


def _warn(run: str) -> None:
    _LOG.warning("`%s` was not fully followed, so check the old keys in its map", run)


def write_maps(folder: Path, renamings: Sequence[Renaming]) -> Path:
    """An earlier file stays, since older checkpoints need it."""
    for run in dict.fromkeys(each.run for each in renamings if each.uncertain):
        _warn(run)
    names = (f"tflint-ckpt.map{f'.{number}' * (number > 1)}.json" for number in count(1))
    path = next(folder / name for name in names if not (folder / name).exists())
    maps = [{name: value for name, value in asdict(each).items() if value} for each in renamings]
    text = json.dumps({"version": VERSION, "maps": maps}, indent=2)
    write_atomically(path, f"{text}\n".encode())
    return path
