"""Ops and numpy against what the real ones did with `recordings/expressions`."""

import json
from functools import cache
from typing import Any

import pytest
from graphs import interpret, sizes
from recordings.record_expressions import FOLDER, MAX_CONTENT, expressions

from tflint_ckpt.core.shape import product
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.gradients import reached_from
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value, is_none
from tflint_ckpt.libraries.numpy.array_info import Scalar, Shaped, info_of

OPS_PREAMBLE, OPS = expressions("ops")
NUMPY_PREAMBLE, NUMPY = expressions("numpy")
OPERANDS = {"image", "kernel", "rows", "matrix", "steps", "bias"}


@cache
def recorded(name: str) -> dict[str, Any]:
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def tensor_facts(value: Value, real: dict[str, Any]) -> dict[str, Any] | None:
    if is_none(value):
        return None
    assert isinstance(value, Tensor)
    reached = {each.name.text for each in reached_from([value], surely=True).values() if each.name}
    return {
        "shape": sizes(value.shape),
        "dtype": value.dtype,
        # The last op of several is not named, as it differs between versions.
        "name": f"{value.name.text}:{value.output}" if value.name else real["name"],
        "gradients": sorted(reached & OPERANDS),
    }


@pytest.mark.parametrize("expression", OPS)
def test_op_matches_tensorflow(expression: str) -> None:
    outcome = interpret(f"{OPS_PREAMBLE}result = {expression}")
    real = recorded("ops")[expression]
    assert outcome.gaps == []
    pairs = zip(nest.leaves(outcome.result).all, real["results"], strict=True)
    assert [tensor_facts(*pair) for pair in pairs] == real["results"]

    taken = {name for name in default_graph(outcome.rt).names if "/" not in name}
    assert taken <= set(real["names"])


def array_facts(rt: Runtime, value: Value) -> Any:
    if isinstance(value, Sequence):
        return [array_facts(rt, item) for item in value.content.all]
    if not isinstance(value, Shaped | Scalar):
        return value.plain()
    info = info_of(rt, value)
    small = product(info.shape).size <= MAX_CONTENT
    content = [cell.plain() for cell in info.cells or ()] if small else None
    return {"shape": sizes(info.shape), "dtype": info.dtype, "content": content}


@pytest.mark.parametrize("expression", NUMPY)
def test_array_matches_numpy(expression: str) -> None:
    outcome = interpret(f"{NUMPY_PREAMBLE}result = {expression}")
    assert array_facts(outcome.rt, outcome.result) == recorded("numpy")[expression]
