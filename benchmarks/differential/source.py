"""Pieces of source text that the styles share."""

import re
from collections.abc import Iterable, Mapping

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import Script

ARGPARSE = """
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, default=4)
parser.add_argument("--layers", type=int, default=2)
parser.add_argument("--extra", action="store_true")
FLAGS = parser.parse_args()
"""


def indent(lines: Iterable[str], by: str = "    ") -> list[str]:
    return [by + line for line in lines]


def fill(pattern: str, c: Choices, fields: Mapping[str, list[str]]) -> list[str]:
    """Each `{field}` becomes one of its options, and `{unique}` a name that no other block has."""

    def expand(text: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda match: value(match[1]), text)

    def value(field: str) -> str:
        return f"part{c.place}" if field == "unique" else expand(c.pick(field, fields[field]))

    return expand(pattern).splitlines()


def script(c: Choices, preamble: str, body: list[str]) -> Script:
    """The body at the top level or in a function, and values for the flags."""
    if c.one_in("entry point", 2):
        body = ["def main():", *indent(body), "", "", "if __name__ == '__main__':", "    main()"]
    flags = (
        c.pick("width flag", ["", "--width=6", "--width=8"]),
        c.pick("layers flag", ["", "--layers=1"]),
        c.pick("extra flag", ["", "--extra"]),
    )
    return Script("\n".join([preamble, *body, ""]), tuple(filter(None, flags)))
