"""Which saved key each variable gets, and when `remap` declines to choose."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tflint_ckpt.checkpoints.tensors import stored_variable
from tflint_ckpt.core.inventory import AutoName, Inventory, Naming
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.shape import shape_of
from tflint_ckpt.repair.remap.by_name import derived_plan, given_plan
from tflint_ckpt.repair.remap.plan import CannotRemap, Plan

AUTOMATIC = (AutoName(Naming.LAYER, "", Location("model.py")),)


def inventory(text: str) -> Inventory:
    """Words such as `key`, `key:3x?` and `key:3:int64`. `dense` and `Variable` are automatic."""
    variables = []
    for word in text.replace("/EMA", "/ExponentialMovingAverage").split():
        key, sizes, dtype = (*word.split(":"), None, None)[:3]
        dims = re.findall(r"\d+|\?", "2" if sizes is None else sizes)
        shape = shape_of(None if dim == "?" else int(dim) for dim in dims)
        names = AUTOMATIC if re.search("dense|Variable", key) else ()
        variables.append(replace(stored_variable(key, shape, dtype or "float32"), auto_names=names))
    return Inventory(tuple(variables))


def moves(plan: Plan) -> set[str]:
    found = (f"{copy.source.key}>{copy.key}" for copy in plan.copies if copy.changes)
    return {move.replace("/ExponentialMovingAverage", "/EMA") for move in found}


@pytest.mark.parametrize(
    ("saved", "wanted", "expected"),
    [
        ("a/w a/b", "w b", "a/w>w a/b>b"),
        ("a/x/w a/y/w", "c/x/w c/y/w", "a/x/w>c/x/w a/y/w>c/y/w"),
        ("a/fc/kernel step::int64", "b/c/fc/kernel step::int64", "a/fc/kernel>b/c/fc/kernel"),
        ("body/w:3 dense/w", "body/w:3 logits/w", "dense/w>logits/w"),
        ("body/w:3 head/w", "body/w:3 net/head/w", "head/w>net/head/w"),
        ("a/body/w:3 a/dense/w", "b/body/w:3 b/out/w", "a/body/w>b/body/w a/dense/w>b/out/w"),
        ("c_1/w c_2/w c_3/w", "n/c_1/w n/c_2/w", "c_1/w>n/c_1/w c_2/w>n/c_2/w"),
        ("dense/w dense_1/w", "dense_1/w dense_2/w", "dense/w>dense_1/w dense_1/w>dense_2/w"),
        (
            "dense/w dense_1/w",
            "n/dense_1/w n/dense_2/w",
            "dense/w>n/dense_1/w dense_1/w>n/dense_2/w",
        ),
        (
            "Variable_9 Variable_10",
            "Variable Variable_1",
            "Variable_9>Variable Variable_10>Variable_1",
        ),
        (
            "dense/w:4x2 dense/b dense_1/w:2x2 dense_1/b",
            "dense/w:2x2 dense/b dense_1/w:4x2 dense_1/b",
            "dense/w>dense_1/w dense/b>dense_1/b dense_1/w>dense/w dense_1/b>dense/b",
        ),
        ("Conv/weights", "net/conv2d/kernel", "Conv/weights>net/conv2d/kernel"),
        ("Variable:3 Variable_1:4", "w:3 b:4", "Variable>w Variable_1>b"),
        ("a/table:9x2", "b/table:?x2", "a/table>b/table"),
        ("a/w a/w/Adam a/w/Adam_1", "w", "a/w>w a/w/Adam>w/Adam a/w/Adam_1>w/Adam_1"),
        ("w w/Adam w/Adam_1", "w w/Adam_2 w/Adam_3", "w/Adam>w/Adam_2 w/Adam_1>w/Adam_3"),
        ("a/w a/a/w/Adam", "b/w b/b/w/Adam", "a/w>b/w a/a/w/Adam>b/b/w/Adam"),
        ("w/EMA", "w", "w/EMA>w"),
        ("w", "w/EMA", "w>w/EMA"),
        ("w w/EMA", "n/w/EMA", "w/EMA>n/w/EMA"),
        ("w w/EMA", "n/w", "w>n/w w/EMA>n/w/EMA"),
        ("w:2:float16", "w:2:float64", "w>w"),
    ],
)
def test_derived(saved: str, wanted: str, expected: str) -> None:
    assert moves(derived_plan(inventory(wanted), inventory(saved))) == set(expected.split())


@pytest.mark.parametrize(
    ("saved", "wanted", "line"),
    [
        ("online/l/w target/l/w", "q/l/w", "q/l/w: online/l/w and target/l/w match it equally"),
        ("l/w", "a/l/w b/l/w", "a/l/w: l/w matches another variable equally"),
        ("dense/w dense_1/w dense_2/w", "dense_2/w dense_3/w", "dense_3/w: dense/w, dense_1/w and"),
        ("c_1/w c_2/w", "c_2/w c_3/w", "c_3/w: c_1/w and c_2/w match it equally"),
        ("Variable Variable_1", "w b", "w: Variable and Variable_1 match it equally"),
        (
            "Variable:3 Variable_1 Variable_2",
            "Variable Variable_1 Variable_2:3",
            "Variable: Variable_1 and Variable_2 match it equally",
        ),
        ("a/w", "b/w b/w/Adam", "b/w/Adam: no saved value"),
        ("w", "w w/EMA", "w/ExponentialMovingAverage: no saved value"),
        ("w w/Momentum", "w w/Adam", "w/Adam: no saved value"),
        ("w epoch::int64", "w global_step::int64", "global_step: no saved value"),
        ("l/bias", "l/beta", "l/beta: no saved value"),
        ("old/kernel:3 old/bias", "new/kernel:4 new/bias", "new/bias: no saved value"),
        ("w:3", "w:4", "w: its shape is [4], and w was saved as [3]"),
        ("w:2:float64", "w", "w: float32 cannot hold every value of the saved float64"),
    ],
)
def test_refused(saved: str, wanted: str, line: str) -> None:
    with pytest.raises(CannotRemap) as refusal:
        derived_plan(inventory(wanted), inventory(saved))
    assert any(each.startswith(line) for each in refusal.value.lines), refusal.value.lines


@pytest.mark.parametrize(
    ("saved", "wanted", "expected"),
    [
        ("body/w:3 old/kernel", "body/w:3 new/kernel", "old/kernel>new/kernel"),
        ("body/w:3 old/fc/w", "body/w:3 new/fc/w", "old/fc/w>new/fc/w"),
        ("body/w:3 old/dense/w", "body/w:3 new/dense/w", "old/dense/w>new/dense/w"),
        ("body/w:3 old/Variable", "body/w:3 new/Variable", "old/Variable>new/Variable"),
        ("body/w:3 old/w", "body/w:3 dense/w", "old/w>dense/w"),
        ("body/w:3 task_1/w", "body/w:3 task_2/w", "task_1/w>task_2/w"),
        ("a/body/w:3 a/old/w", "b/body/w:3 b/new/w", "a/body/w>b/body/w a/old/w>b/new/w"),
        ("m/old/kernel", "m/new/kernel", "m/old/kernel>m/new/kernel"),
        ("old/dense/kernel", "new/dense/kernel", "old/dense/kernel>new/dense/kernel"),
        ("m/body/w:3 m/head/w", "m/body/w:3 spam/head/w", "m/head/w>spam/head/w"),
        ("m/old/a/w m/old/b/w", "m/new/a/w m/new/b/w", "m/old/a/w>m/new/a/w m/old/b/w>m/new/b/w"),
        ("users", "items", "users>items"),
        ("weights", "items", "weights>items"),
        ("users users/Adam", "items items/Adam", "users>items users/Adam>items/Adam"),
        ("users users/EMA", "items/EMA", "users/EMA>items/EMA"),
        ("a/x/w b/y/w", "c/x/w d/y/w", "a/x/w>c/x/w b/y/w>d/y/w"),
        ("G/w D/w:3", "gen/w", "G/w>gen/w"),
        (
            "dense/w:3 dense_1/w old/v:4",
            "dense/w new/v:4",
            "dense/w>unused/dense/w dense_1/w>dense/w old/v>new/v",
        ),
    ],
)
def test_a_chosen_name_gives_way_only_under_a_map(saved: str, wanted: str, expected: str) -> None:
    with pytest.raises(CannotRemap, match="cannot be told from a renamed one") as refusal:
        derived_plan(inventory(wanted), inventory(saved))
    plan = given_plan(inventory(wanted), inventory(saved), [refusal.value.key_map])
    assert moves(plan) == set(expected.split())


def test_a_guess_is_named_beside_what_has_no_source() -> None:
    with pytest.raises(CannotRemap) as refusal:
        derived_plan(inventory("items extra:5"), inventory("users"))
    assert "items: only its shape suggests the saved users" in refusal.value.lines
    assert refusal.value.key_map is None


def test_an_uncertain_key_is_not_guessed() -> None:
    wanted = Inventory(tuple(replace(v, certain=False) for v in inventory("b/w").variables))
    with pytest.raises(CannotRemap, match="not certain"):
        derived_plan(wanted, inventory("a/w"))


def test_an_unasked_variable_yields_its_key() -> None:
    plan = derived_plan(inventory("dense/w"), inventory("dense/w:3 dense_1/w"))
    assert [variable.key for variable in plan.dropped] == ["dense/w"]


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.integers(1, 3), min_size=2, max_size=13),
    st.lists(st.tuples(st.sampled_from(["", "a/", "a/b/"]), st.integers(0, 11)), min_size=2),
)
def test_a_moved_and_shifted_model_keeps_its_order(
    widths: list[int], places: list[tuple[str, int]]
) -> None:
    def model(scope: str, first: int) -> Inventory:
        words = []
        for index, width in enumerate(widths[1:]):
            layer = f"{scope}dense_{first + index}".removesuffix("_0")
            kernel = f"{widths[index]}x{width}"
            words += [f"{layer}/kernel:{kernel} {layer}/kernel/Adam:{kernel} {layer}/bias:{width}"]
        return inventory(" ".join(words))

    saved, wanted = model(*places[0]), model(*places[1])
    found = {copy.key: copy.source.key for copy in derived_plan(wanted, saved).copies}
    assert found == dict(zip(wanted.by_key, saved.by_key, strict=True))


def test_a_given_chain_applies_at_once() -> None:
    plan = given_plan(inventory("b c d"), inventory("a b d"), [{"a": "b", "b": "c"}])
    assert moves(plan) == {"a>b", "b>c"}


def test_the_map_that_fits_is_used() -> None:
    maps = [{"a": "y"}, {"a": "x"}, {"a": "x", "absent": "z"}]
    assert moves(given_plan(inventory("x"), inventory("a"), maps)) == {"a>x"}


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        ([{"a": "x", "b": "y"}, {"a": "y", "b": "x"}], "fits under 2 maps that differ"),
        ([{"a": "b"}], "several variables would get one key"),
        ([{"a": "x", "bb": "y"}], "would still not fit; it names bb, which the checkpoint lacks"),
    ],
)
def test_given_maps_are_refused(maps: list[dict[str, str]], message: str) -> None:
    with pytest.raises(CannotRemap, match=message):
        given_plan(inventory("x y"), inventory("a b"), maps)
