"""What the recordings cannot show: origins, unknown operands, joins and files."""

import pytest
from graphs import interpret, sizes

from tflint_ckpt.core.origin import Source
from tflint_ckpt.frameworks.base.gradients import reached_from
from tflint_ckpt.frameworks.base.tensors import Tensor, fetched
from tflint_ckpt.interpreter.values import Unknown, Value
from tflint_ckpt.libraries.numpy.arrays import Array

PREAMBLE = """
import numpy as np
import tensorflow as tf
batch, side, depth = flag("batch", 8), flag("side", 4), flag("depth", 8)
x = tf.placeholder(tf.float32, [batch, side, side, depth])
"""


def result(source: str, data: dict[str, bytes] | None = None) -> Value:
    outcome = interpret(PREAMBLE + source, data)
    assert outcome.gaps == []
    return outcome.result


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("tf.reshape(x, [batch, -1])", ["batch", "depth side"]),
        ("tf.reshape(x, [8, -1])", ["", "depth side"]),
        ("tf.reshape(x, [tf.shape(x)[0], -1, depth])", ["batch", "side", "depth"]),
        ("tf.reshape(tf.reshape(x, [-1, depth]), [batch, -1])", ["batch", "depth side"]),
        ("tf.reduce_mean(x, [1, 2]) + tf.ones([1])", ["batch", "depth"]),
        ("tf.concat([x, x], 3)[0, :2, 1:]", ["", "side", "depth"]),
        ("tf.concat([x[0, 0]] * flag('copies', 2), 1)", ["side", "copies depth"]),
        (
            "tf.nn.conv2d(x, tf.ones([flag('k', 3), 1, depth, 5]), 1, 'SAME')[0]",
            ["side", "side", ""],
        ),
        ("tf.nn.max_pool(x, [1, flag('k', 3), 1, 1], 1, 'VALID')[0]", ["k side", "side", "depth"]),
        ("tf.zeros([np.prod(x.shape.as_list()[1:])])", ["depth side"]),
        ("tf.zeros(np.array([batch, side]) * np.array([1, depth]))", ["batch", "depth side"]),
        ("tf.zeros([int(np.ceil(side / 3)), (x.shape[3] * 2).value])", ["side", "depth"]),
        ("np.zeros((batch, side, depth)).reshape(batch, -1)", ["batch", "depth side"]),
    ],
)
def test_a_dimension_keeps_just_its_own_origins(expression: str, expected: list[str]) -> None:
    shape = result(f"result = {expression}").shape
    assert [" ".join(sorted(origin.name for origin in dim.origins)) for dim in shape] == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("tf.nn.conv2d(unknown, tf.ones([3, 3, 1, 5]), [1] * 4, 'SAME')", [None, None, None, 5]),
        ("tf.nn.conv2d(x, tf.ones([3, 3, 8, 5]), unknown, 'SAME')", [8, None, None, 5]),
        ("tf.nn.max_pool(x, 2, 2, 'SAME', data_format=unknown)", [None] * 4),
        ("tf.matmul(unknown, tf.ones([3, 5]))", [None, 5]),
        ("tf.reshape(unknown, [-1, unknown, 3])", [None, None, 3]),
        ("tf.reshape(x, tf.stack([unknown, 2]))", [None, 2]),
        ("tf.concat([x, unknown], 3)", [8, 4, 4, None]),
        ("tf.concat([x] * unknown, 3)", [8, 4, 4, None]),
        ("tf.reduce_sum(x, unknown)", None),
        ("tf.reduce_sum(x, 7)", None),
        ("tf.squeeze(tf.placeholder(tf.float32, [None, 1, 3]))", None),
        ("x * unknown", [8, 4, 4, 8]),
        ("tf.ones([3]) * unknown", None),
        ("x if unknown else x[..., :2]", [8, 4, 4, None]),
        (
            "(lambda y: tf.reshape(y, [tf.shape(y)[0], -1]))(tf.tile(x, [unknown, 1, 1, 1]))",
            [None, 128],
        ),
        ("tf.image.resize_bilinear(x, tf.shape(x)[1:3] * 2)", [8, 8, 8, 8]),
        ("tf.concat(3, [x, x])", [8, 4, 4, 16]),
        ("tf.split(3, 2, x)[1]", [8, 4, 4, 4]),
    ],
)
def test_what_is_not_known_is_not_guessed(expression: str, expected: list | None) -> None:
    value = result(f"result = {expression}")
    assert isinstance(value, Tensor)
    assert sizes(value.shape) == expected


def test_a_gradient_surely_reaches_only_what_both_arms_use() -> None:
    joined = result("""
a, b = tf.Variable(1.0, name="a"), tf.Variable(1.0, name="b")
result = x * a
if unknown:
    result = result * b
""")
    reached = reached_from([joined], surely=True).values()
    assert {t.name.text for t in reached if t.name} & {"a", "b"} == {"a"}


def test_set_shape_holds_only_on_its_path() -> None:
    value = result("""
result = tf.placeholder(tf.float32)
result.set_shape([None, None, 3])
if unknown:
    result.set_shape([5, None, None])
""")
    assert sizes(value.shape) == [None, None, 3]


def test_tensors_are_keys_by_identity() -> None:
    found = result("y = x + 1\nresult = ({x: 1, y: 2}[y], x == y, x == x, x in [y, x])")
    assert found.plain() == (2, False, True, True)


def test_fetching_keeps_the_structure() -> None:
    arrays = fetched(result("result = [x, tf.no_op(), tf.placeholder(tf.int32)]"))
    array, nothing, vague = arrays.content.items
    assert (type(array), sizes(array.shape), array.symbolic) == (Array, [8, 4, 4, 8], False)
    assert (nothing.plain(), type(vague), vague.symbolic) == (None, Unknown, False)


def test_a_changed_array_does_not_keep_its_old_content() -> None:
    value = result(
        """
a = np.array([2, 3, 4])
a[0] = 5
b = a.copy()
b[unknown] = 1
result = tf.zeros(np.append(a, b))
"""
    )
    assert sizes(value.shape) == [5, 3, 4, None, None, None]


def test_a_huge_power_is_not_computed() -> None:
    assert isinstance(result("result = np.power(10, 10**12)"), Unknown)


def npy(header: str) -> bytes:
    return b"\x93NUMPY\x01\x00\x76\x00" + header.encode().ljust(117) + b"\n"


def test_load_reads_the_header() -> None:
    data = npy("{'descr': '<f4', 'fortran_order': False, 'shape': (50, 7), }")
    array = result("result = np.load('table.npy')", {"table.npy": data})
    assert (sizes(array.shape), array.dtype) == ([50, 7], "float32")
    assert {(o.source, o.name) for o in array.shape[0].origins} == {(Source.DATA, "table.npy")}


@pytest.mark.parametrize(
    "data", [b"", b"\x93NUMPY\x01", npy("{'descr': '|O', 'fortran_order': False, 'shape': (), }")]
)
def test_any_other_file_is_unknown_data(data: bytes) -> None:
    size = result("result = np.load('table.npy').shape[0]", {"table.npy": data})
    assert isinstance(size, Unknown)
    assert {origin.source for origin in size.origins} == {Source.DATA}
