"""Small programs give what the real libraries gave them."""

import ast
import re
from pathlib import Path

import pytest
from launches import launch

from tflint_ckpt.interpreter.signals import NotKnown

FILES = {
    "args.txt": "--units 16\n@more.txt\n",
    "more.txt": "--cell lstm\n",
    "flags.txt": "# wide\n--units=16\n\n--sizes=3\n",
    "net.json": '{"units": 16}',
}


def cases():
    for section in Path(__file__).with_name("programs.txt").read_text().split("\n## ")[1:]:
        title, _, body = section.partition("\n")
        source, *commands = body.split("\n$")
        for command in commands:
            args, arrow, expected = map(str.strip, re.split("([=~]>)", command))
            yield pytest.param(source, args, arrow, expected, id=f"{title} {args}")


@pytest.mark.parametrize(("source", "args", "arrow", "expected"), list(cases()))
def test_result_is_the_real_one(source, args, arrow, expected):
    outcome = launch(source, args, files=FILES)
    try:
        result = outcome.result.plain()
    except NotKnown:
        result = NotKnown
    if arrow == "=>":
        assert (result, outcome.gaps) == (ast.literal_eval(expected), [])
    else:
        assert outcome.gaps or result in (NotKnown, ast.literal_eval(expected))
