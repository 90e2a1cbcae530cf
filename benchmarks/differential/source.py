"""Pieces of source text that the styles share."""

from collections.abc import Iterable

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
