"""How the weights of one layer are made from another's. Cells are judged by what they compute."""

import numpy as np
import pytest

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.shape import shape_of, sizes_of
from tflint_ckpt.repair.remap.layouts import (
    changed_vocabularies,
    copies,
    fresh_copy,
    may_pair,
    optimizer_copies,
)
from tflint_ckpt.repair.remap.plan import CannotRemap

X, H, C = np.random.default_rng(0).normal(size=(3, 1, 2))


def held(key, shape, name="", slot_of="", dtype="float32"):
    return HeldWeight(Variable(key, shape_of(shape), dtype), name, slot_of)


def saved(place, weights, **fields):
    own = tuple(held(f"{place}/{name}", shape, name) for name, shape in weights.items())
    return Outline(place=place, weights=own, **fields)


def layer(kind, weights, place="new", **fields):
    listed = enumerate(weights.items())
    own = tuple(held(f"{place}/vars/{index}", shape, name) for index, (name, shape) in listed)
    return Outline(place=place, kind=kind, weights=own, **fields)


def cell(kind, gates, bias=None, place="new", **fields):
    shapes = {"kernel": (2, 2 * gates), "recurrent_kernel": (2, 2 * gates)}
    inner = layer(f"{kind}Cell", shapes | {"bias": bias or (2 * gates,)}, f"{place}/cell")
    return Outline(place=place, kind=kind, children=(inner,), **fields)


def fused(place="rnn/lstm_cell", extra=(), **fields):
    return saved(place, {"kernel": (4, 8), "bias": (8,), **dict(extra)}, **fields)


def tf_gru():
    gates = saved("rnn/gru_cell/gates", {"kernel": (4, 4), "bias": (4,)})
    candidate = saved("rnn/gru_cell/candidate", {"kernel": (4, 2), "bias": (2,)})
    return Outline(place="rnn/gru_cell", children=(candidate, gates))


def values_of(outline):
    random = np.random.default_rng(1)
    variables = [weight.variable for each in outline.walk() for weight in each.weights]
    return {each.key: random.normal(size=sizes_of(each.shape)) for each in variables}


def made(planned, values):
    arrays = [(copy, [values[source.key] for source in copy.sources]) for copy in planned]
    return {copy.key: copy.make(*given) if copy.make else given[0] for copy, given in arrays}


def converted(old, new):
    values = values_of(old)
    result = made(copies(old, new), values)
    return values, [result[key] for key in sorted(result)]


def sources(old, new):
    return {copy.key: [source.key for source in copy.sources] for copy in copies(old, new)}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("old", "offset", "is_assumed"),
    [
        (fused(), 1, True),
        (fused("rnn/encoder"), 1, True),
        (fused(config={"forget_bias": 0.25}), 0.25, False),
        (fused("rnn/cudnn_compatible_lstm_cell"), 0, False),
    ],
)
def test_fused_lstm_computes_the_same(old, offset, is_assumed):
    new = cell("LSTM", 4)
    values, (kernel, recurrent, bias) = converted(old, new)
    mixed = np.hstack([X, H]) @ values[f"{old.place}/kernel"] + values[f"{old.place}/bias"]
    i, j, f, o = np.hsplit(mixed, 4)
    expected = sigmoid(o) * np.tanh(sigmoid(f + offset) * C + sigmoid(i) * np.tanh(j))
    i, f, c, o = np.hsplit(X @ kernel + H @ recurrent + bias, 4)
    assert np.allclose(sigmoid(o) * np.tanh(sigmoid(f) * C + sigmoid(i) * np.tanh(c)), expected)
    assert any(copy.caveats for copy in copies(old, new)) == is_assumed


def test_gru_computes_the_same():
    values, (kernel, recurrent, bias) = converted(tf_gru(), cell("GRU", 3))

    def linear(scope, state):
        scope = f"rnn/gru_cell/{scope}"
        return np.hstack([X, state]) @ values[f"{scope}/kernel"] + values[f"{scope}/bias"]

    r, u = np.hsplit(sigmoid(linear("gates", H)), 2)
    expected = u * H + (1 - u) * np.tanh(linear("candidate", r * H))
    z, r, h = np.hsplit(X @ kernel + bias, 3)
    of_z, of_r, of_h = np.hsplit(recurrent, 3)
    z, r = sigmoid(z + H @ of_z), sigmoid(r + H @ of_r)
    assert np.allclose(z * H + (1 - z) * np.tanh(h + (r * H) @ of_h), expected)


def test_keras_3s_hard_sigmoid_gives_the_gates_of_keras_2s():
    old = saved("gru/gru_cell", {"kernel": (2, 6), "recurrent_kernel": (2, 6)}, keras=2)
    shapes = {"kernel": (2, 6), "recurrent_kernel": (2, 6)}
    new = layer("GRUCell", shapes, keras=3, config={"recurrent_activation": "hard_sigmoid"})
    values, (kernel, _) = converted(old, new)
    before, after = X @ values["gru/gru_cell/kernel"], X @ kernel
    assert np.allclose(after[:, :4] / 6, before[:, :4] * 0.2)
    assert np.allclose(after[:, 4:], before[:, 4:])


def test_a_default_that_keras_3_changed_must_be_spelled_out():
    shapes = {"kernel": (3, 3, 2, 8), "recurrent_kernel": (3, 3, 2, 8)}
    old = saved("conv_lstm2d", shapes, keras=2)
    assert copies(old, layer("ConvLSTM2D", shapes, keras=2))
    with pytest.raises(CannotRemap, match="recurrent_activation='hard_sigmoid'"):
        copies(old, layer("ConvLSTM2D", shapes, keras=3))


def test_cudnn_lstm_is_read_by_columns():
    old = saved("lstm", {"kernel": (2, 8), "recurrent_kernel": (2, 8), "bias": (16,)})
    values, (kernel, _, bias) = converted(old, cell("LSTM", 4))
    assert np.array_equal(kernel[:, 2:4], values["lstm/kernel"][:, 2:4].T)
    assert np.array_equal(bias, values["lstm/bias"].reshape(2, 8).sum(0))


def test_directions_and_stacked_cells_keep_their_places():
    def stack(side):
        cells = tuple(fused(f"bi/{side}/cell_{index}/lstm_cell") for index in (10, 2))
        return Outline(place=f"bi/{side}", children=cells)

    def direction(side):
        cells = tuple(cell("LSTM", 4, place=f"{side}/{name}") for name in "ab")
        return Outline(kind="StackedRNNCells", attribute=f"{side}_layer", children=cells)

    old = Outline(place="bi", children=(stack("bw"), stack("fw")))
    new = Outline(kind="Bidirectional", children=(direction("forward"), direction("backward")))
    found = sources(old, new)
    assert found["forward/a/cell/vars/0"] == ["bi/fw/cell_2/lstm_cell/kernel"]
    assert found["backward/b/cell/vars/0"] == ["bi/bw/cell_10/lstm_cell/kernel"]


def test_projections_pair_by_purpose_in_a_layer_named_like_one():
    words = {"value": "value", "key": "key", "query": "query", "attention_output": "output"}
    weights = tuple(held(f"key/key/{word}/kernel:0", (2, 2, 2), "kernel") for word in words)
    inner = tuple(
        layer("EinsumDense", {"kernel": (2, 2, 2)}, word, attribute=f"_{word}_dense")
        for word in sorted(words.values())
    )
    new = Outline(kind="MultiHeadAttention", children=inner)
    assert sources(Outline(place="key", weights=weights), new) == {
        f"{ours}/vars/0": [f"key/key/{theirs}/kernel:0"] for theirs, ours in words.items()
    }


STATISTICS = {"moving_mean": (2,), "moving_variance": (2,)}
DENSE = {"kernel": (2, 2), "bias": (2,)}


def test_slims_batch_norm_gets_a_gamma_of_ones():
    old = saved("BatchNorm", {"beta": (2,), **STATISTICS, "renorm_mean": (2,)})
    new = layer("BatchNormalization", {"gamma": (2,), "beta": (2,), **STATISTICS})
    values, (gamma, beta, *_) = converted(old, new)
    assert gamma.tolist() == [1, 1]
    assert beta is values["BatchNorm/beta"]


@pytest.mark.parametrize(
    ("weights", "new"),
    [
        ({"W": (2, 2), "b": (1, 2)}, layer("Dense", DENSE)),
        ({"Variable": (2, 2), "Variable_1": (2,)}, layer("Dense", DENSE)),
        ({"depthwise_weights": (3, 3, 2, 1)}, layer("DepthwiseConv2D", {"kernel": (3, 3, 2, 1)})),
        ({"weights": (5, 2)}, layer("Embedding", {"embeddings": (5, 2)})),
        ({"a": (2,), "b": (3,)}, layer("Mine", {"c": (2,), "d": (3,)}, is_custom=True)),
    ],
)
def test_weights_pair_under_other_names(weights, new):
    old = saved("old", dict(reversed(weights.items())))
    assert may_pair(old, new)
    assert sources(old, new) == {f"new/vars/{i}": [f"old/{n}"] for i, n in enumerate(weights)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            saved("old", {"beta": (2,), **STATISTICS}),
            layer("BatchNormalization", {"gamma": (2,), **STATISTICS}),
        ),
        (saved("old", {"embeddings": (2, 2)}), layer("Dense", {"kernel": (2, 2)})),
        (saved("old", DENSE), layer("Mine", {"scale": (2,)}, is_custom=True)),
        (saved("dense", {"kernel": (4, 8), "bias": (8,)}), cell("LSTM", 4)),
        (fused("rnn/my_lstm_cell"), cell("LSTM", 4)),
        (
            saved("old", {"kernel": (3, 3, 2, 2)}, kind="Conv2DTranspose"),
            layer("Conv2D", {"kernel": (3, 3, 2, 2)}),
        ),
    ],
)
def test_equal_shapes_do_not_make_a_pair(old, new):
    assert not may_pair(old, new)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (tf_gru(), cell("GRU", 3, bias=(2, 6)), "pass `reset_after=False`"),
        (fused(extra={"w_f_diag": (2,)}), cell("LSTM", 4), "peepholes"),
        (fused(extra={"projection/kernel": (2, 2)}), cell("LSTM", 4), "num_proj"),
        (fused(config={"cell_clip": 3.0}), cell("LSTM", 4), "cell_clip"),
        (
            saved("old", DENSE, config={"activation": "relu"}),
            layer("Dense", DENSE, config={"activation": "tanh"}),
            "was saved with `activation='relu'`",
        ),
        (
            saved("old", {"a": (2,), "c": (2,)}),
            layer("Mine", {"x": (2,), "y": (2,)}, is_custom=True),
            "only their order",
        ),
        (
            Outline(weights=(held("old/kernel", (2, 2), "kernel", dtype="float64"),)),
            layer("Dense", {"kernel": (2, 2)}),
            "cannot hold every value",
        ),
    ],
)
def test_a_pair_that_cannot_be_converted_is_refused_with_the_reason(old, new, reason):
    assert may_pair(old, new)
    with pytest.raises(CannotRemap, match=reason):
        copies(old, new)


def test_other_spellings_of_a_setting_agree():
    before = {"strides": [2, 2], "activation": "swish", "axis": [3], "data_format": "NHWC"}
    after = {"strides": 2, "activation": "silu", "axis": -1, "data_format": "channels_last"}
    found = copies(saved("old", DENSE, config=before), layer("Dense", DENSE, config=after))
    assert [copy.caveats for copy in found] == [(), ()]


@pytest.mark.parametrize(("tokens", "changed"), [(["[UNK]", "a", "b"], 0), (["b", "a"], 1)])
def test_a_vocabulary_must_keep_its_order(tokens, changed):
    old, new = (
        Outline(kind="StringLookup", config={"vocabulary": v}) for v in (["a", "b"], tokens)
    )
    assert len(list(changed_vocabularies(old, new))) == changed


def test_seeds_start_apart():
    seeds = [fresh_copy(held(f"{each}/seed_generator/state", (2,))).make() for each in "ab"]
    assert seeds[0].tolist() != seeds[1].tolist()


def optimizer(kind, model, slots, scalars, **config):
    variables = [weight.variable for each in model.walk() for weight in each.weights]
    weights = [
        held(f"{each.key}/{slot}", sizes_of(each.shape), slot, each.key)
        for each in variables
        for slot in slots
    ]
    weights += [held(name, (), name) for name in scalars]
    return Outline(kind=kind, weights=tuple(weights), config=config)


def carried(old_state, kind, slots, **values):
    new = cell("LSTM", 4)
    state = optimizer(kind, new, slots, ("iteration", "learning_rate"), learning_rate=0.5)
    result = optimizer_copies(old_state, state, copies(fused(), new))
    values = values_of(old_state) | values
    return values, made(result.copies, values), result.note


def test_slots_move_as_their_weight_does_and_get_no_forget_bias():
    old = optimizer("", fused(), ("Adam", "Adam_1"), ("beta1_power", "beta2_power"))
    values, new, note = carried(old, "Adam", ("momentum", "velocity"), beta2_power=0.999**8)
    i, j, f, o = np.split(values["rnn/lstm_cell/bias/Adam_1"], 4)
    assert np.array_equal(new["new/cell/vars/2/velocity"], np.hstack([i, f, j, o]))
    assert (new["iteration"], new["learning_rate"], note) == (7, 0.5, "")


def test_summed_gradients_become_summed_steps():
    values, new, _ = carried(optimizer("", fused(), ("Momentum",), ()), "SGD", ("momentum",))
    summed = values["rnn/lstm_cell/kernel/Momentum"][2:, :2]
    assert np.array_equal(new["new/cell/vars/1/momentum"][:, :2], -0.5 * summed)


def test_another_optimizers_state_stays_behind():
    old = optimizer("SGD", fused(), ("momentum",), ("iter",))
    _, new, note = carried(old, "Adam", ("momentum", "velocity"))
    assert not new["new/cell/vars/0/momentum"].any()
    assert new["iteration"] == 0
    assert "starts afresh" in note


@pytest.mark.parametrize(("size", "is_carried"), [(3, True), (2, False)])
def test_numbered_slots_come_along_unless_moved_weights_share_a_shape(size, is_carried):
    shapes = {"a": (2,), "c": (size,)}
    old, new = (layer("Mine", shapes, place, is_custom=True) for place in ("old", "new"))
    listed = enumerate([(), (), *shapes.values()])
    numbered = Outline(weights=tuple(held(f"optimizer/vars/{i}", shape) for i, shape in listed))
    state = optimizer("SGD", new, ("momentum",), ("iteration", "learning_rate"), learning_rate=0.5)
    result = optimizer_copies(numbered, state, copies(old, new))
    found = {copy.key: [source.key for source in copy.sources] for copy in result.copies}
    assert found["new/vars/1/momentum"] == ["optimizer/vars/3"] * is_carried
    assert bool(result.note) != is_carried
