"""The settings that training writes to a file, and that the restoring side reads back from it."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from tflint_ckpt.core.origin import Origin, Origins, Source
from tflint_ckpt.core.run import Run


def read_back(runs: Iterable[Run], dependencies: Iterable[tuple[Run, Origins]]) -> set[str]:
    """The words of those settings, and of what is read from the files that store them."""
    stores: dict[str | None, set[str]] = defaultdict(set)
    for run in runs:
        for origin in run.settings if run.saves else ():
            if origin.source is Source.STORED and (name := _file_name(origin)):
                stores[name].add(origin.name)
    safe: set[str] = set()
    bypassing: set[str] = set()
    for run, origins in set(dependencies):
        if not run.restores:
            continue
        safe |= {origin.word for origin in origins if origin.source is Source.STORED}
        sources = [origin for origin in origins if _file_name(origin) in stores]
        stored = {word for origin in sources for word in stores[_file_name(origin)]}
        safe |= stored | {origin.word for origin in sources}
        if not run.saves:
            own = (o for o in origins if o not in sources and o.source is not Source.STORED)
            bypassing |= {origin.word for origin in own} - stored
    return safe - bypassing


def _file_name(origin: Origin) -> str | None:
    """Only the name counts, since each command spells the folder of a checkpoint its own way."""
    path = origin.name if origin.source is Source.DATA else origin.location.path
    name = posixpath.basename(path)
    return None if name == "*" else name
