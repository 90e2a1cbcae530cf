"""Each cell is reduced to its Python, with the positions that it has in the cell."""

import ast
import json
import random

import pytest

from tflint_ckpt.core.location import CELL_STRIDE
from tflint_ckpt.syntax import ParsedFile, Skipped, UnreadableSource, parse_notebook, read_notebook

EQUIVALENTS = {
    "%matplotlib inline\n!echo it's (odd \\\n  more\na = 1": "pass\npass\na = 1",
    "if a:\n    !ls\n    b = !ls\n    %time c = f()": "if a:\n pass\n b = get_ipython()\n c = f()",
    "a = (1\n% b\n!= 2)\nc = '''\n%d\n'''": "a = 1 % b != 2\nc = '\\n%d\\n'",
    "tf.layers?\n??tf\na = 1  # why?": "pass\npass\na = 1",
    "%%time\nfor a in b: c()": "for a in b: c()",
    "a = %timeit -n 1 -o f()": "a = f()",
    "%%bash\nls 'a\nb": "",
    "pip install tensorflow==1.15": "",
    "run = 1": "run = 1",
    "  a = 1\n  if a:\n    b": "a = 1\nif a: b",
    "%time print 'a'": "print('a')",
}


def parsed(*cells: str, **metadata: object) -> ParsedFile:
    listed = [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]
    data = json.dumps({"cells": listed, "metadata": metadata}).encode()
    return parse_notebook("n.ipynb", read_notebook("n.ipynb", data))


@pytest.mark.parametrize("cell", EQUIVALENTS)
def test_equivalents(cell: str) -> None:
    expected = ast.parse(EQUIVALENTS[cell]).body
    assert list(map(ast.dump, parsed(cell).body)) == list(map(ast.dump, expected))


def test_positions_are_those_of_the_cell() -> None:
    node = parsed("", "\n%time a = 07").body[0]
    assert (*divmod(node.lineno, CELL_STRIDE), node.col_offset, node.end_col_offset) == (
        2,
        2,
        6,
        12,
    )


def test_unseen_code_is_marked_and_the_rest_is_kept() -> None:
    kinds = [type(node) for node in parsed("a = = 1", "b = 1", "%run model.py").body]
    assert kinds == [Skipped, ast.Assign, Skipped, ast.Pass]


def test_other_languages_have_no_code() -> None:
    assert parsed("a <- 1", kernelspec={"language": "R"}).body == []


def test_format_3() -> None:
    cells = [{"cell_type": "heading"}, {"cell_type": "code", "input": "a"}]
    data = json.dumps({"worksheets": [{"cells": cells}]}).encode()
    assert read_notebook("n.ipynb", data).cells == ((2, "a"),)


@pytest.mark.parametrize("data", [b"", b"[]", b'{"cells": 1}', b"[" * 100_000, b"\xff\0"], ids=len)
def test_what_is_no_notebook_is_refused(data: bytes) -> None:
    with pytest.raises(UnreadableSource, match="JSON"):
        read_notebook("n.ipynb", data)


def test_damaged_cells_do_not_lose_the_next() -> None:
    chance = random.Random(3)
    for _ in range(500):
        cell = "\n".join(chance.sample(sorted(EQUIVALENTS), 2))
        at = chance.randrange(len(cell) + 1)
        cell = (
            cell[:at] + chance.choice("%!?\\\n\r\t'(\0\ud800") + cell[at + chance.randint(0, 3) :]
        )
        assert parsed(cell, "a").body[-1].lineno == 2 * CELL_STRIDE + 1
