"""python editing.py FILE...: the language server's seconds for an edit of each.

The edits go straight to the server's store of projects, so there is no debounce and no transport.
"""

import sys
import time
from pathlib import Path

from tflint_ckpt.commands.editing.sessions import Failure, Projects


def seconds_for_edits(root: Path, paths: list[Path]) -> list[float]:
    projects = Projects()
    texts = {path: path.read_text(encoding="utf-8", errors="replace") for path in paths}

    def check() -> float:
        documents = {path: text.encode() for path, text in texts.items()}
        start = time.perf_counter()
        outcomes = projects.check(documents, [root])
        if isinstance(outcome := outcomes[paths[0]], Failure):
            raise SystemExit(outcome.message)
        return time.perf_counter() - start

    check()
    seconds = []
    for path in paths:
        texts[path] = edited(texts[path].encode()).decode()
        seconds.append(check())
    return seconds


def edited(source: bytes) -> bytes:
    return source + b"\nedited = True\n"


if __name__ == "__main__":
    print(*seconds_for_edits(Path.cwd().resolve(), [Path(name).resolve() for name in sys.argv[1:]]))
