"""What a saved file tells of the owners of its weights."""

import json
import zipfile
from dataclasses import replace

import h5py
import pytest
from checkpoints.samples import FIXTURES

from tflint_ckpt.checkpoints import hdf5, hdf5_walker, open_checkpoint
from tflint_ckpt.checkpoints.outlines import objects, outline_of
from tflint_ckpt.checkpoints.protos import parse, serialize
from tflint_ckpt.checkpoints.tensors import stored_variable
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.routes import VALUE
from tflint_ckpt.core.shape import shape_of

SQUARE, VECTOR = (2, 2), (2,)


@pytest.fixture(autouse=True)
def walk_in_this_process(monkeypatch):
    def walk(path, container, question="weights"):
        return json.loads(json.dumps(hdf5_walker.answer(container, path, question)))

    monkeypatch.setattr(hdf5, "_walk", walk)


def dense(scope):
    return {f"{scope}/kernel:0": SQUARE, f"{scope}/bias:0": VECTOR}


def layer(kind, name, *feeders, **config):
    nodes = [[[feeder, 0, 0, {}] for feeder in feeders]] if feeders else []
    return {"class_name": kind, "config": {"name": name, **config}, "inbound_nodes": nodes}


def from_h5(tmp_path, layers, config=None, optimizer=None, backend="tensorflow"):
    def write(group, weights):
        group.attrs["weight_names"] = list(weights)
        for name, shape in weights.items():
            group.create_dataset(name, shape, "f4")

    with h5py.File(tmp_path / "m.h5", "w") as file:
        top = file.create_group("model_weights") if config else file
        top.attrs.update(layer_names=list(layers), backend=backend)
        for name, weights in layers.items():
            write(top.require_group(name), weights)
        if config:
            file.attrs["model_config"] = json.dumps(config)
        if optimizer:
            write(file.create_group("optimizer_weights"), optimizer)
    return outline_of(open_checkpoint(tmp_path / "m.h5"))


def from_archive(tmp_path, groups, config):
    with h5py.File(tmp_path / "w.h5", "w") as file:
        for path in groups:
            file.create_dataset(f"{path}/vars/0", SQUARE, "f4")
    with zipfile.ZipFile(tmp_path / "m.keras", "w") as archive:
        archive.write(tmp_path / "w.h5", "model.weights.h5")
        archive.writestr("config.json", json.dumps(config))
    return outline_of(open_checkpoint(tmp_path / "m.keras"))


def listing(shapes, kind):
    variables = (stored_variable(key, shape_of(each), "float32") for key, each in shapes.items())
    return Checkpoint("absent", kind, Inventory(tuple(variables)), kind is Format.BUNDLE)


def from_objects(monkeypatch, *nodes):
    """A node is its edges, or a variable's key and name."""
    shapes, messages = {}, []
    for node in nodes:
        if isinstance(node, dict):
            edges = [{"local_name": name.encode(), "node_id": to} for name, to in node.items()]
            messages.append({"children": edges})
        else:
            shapes[key := f"{node[0]}/{VALUE}"] = SQUARE
            value = {"checkpoint_key": key.encode(), "full_name": node[1].encode()}
            messages.append({"attributes": [value]})
    graph = parse("ObjectGraph", serialize("ObjectGraph", nodes=messages))
    monkeypatch.setattr(objects, "read_objects", lambda prefix: (graph.nodes, {}))
    return outline_of(listing(shapes, Format.OBJECT_GRAPH))


def names(outline):
    return [weight.name for weight in outline.weights]


@pytest.mark.parametrize(
    "path",
    [
        "tf1/bundle",
        "tf1/v1",
        "tf1/trained",
        "tf2/weights.h5",
        "tf2/model.h5",
        "tf2/objects",
        "tf2/saved_model",
        "keras3/model.weights.h5",
        "keras3/model.keras",
    ],
)
def test_each_variable_of_a_real_file_has_one_owner(path):
    checkpoint = open_checkpoint(FIXTURES / path)
    held = [w.variable.key for each in outline_of(checkpoint).walk() for w in each.weights]
    own = [key for key in held if not key.startswith("optimizer_weights/")]
    assert sorted(own) == sorted(checkpoint.inventory.by_key)


@pytest.mark.parametrize(
    ("name", "weights", "kind", "is_numbered"),
    [
        ("dense_3", dense("dense_3"), "Dense", True),
        ("dense", dense("net/dense_2"), "Dense", True),
        ("head", dense("head_1"), "", False),
        ("embedding", dense("embedding"), "", False),
        ("conv2d_1", dense("conv2d_1"), "", False),
        ("dropout", dense("dropout"), "", False),
        ("words", {"words/embeddings:0": SQUARE}, "Embedding", False),
        ("a/conv", {"a/conv/depthwise_kernel:0": (1, 1, 2, 1)}, "DepthwiseConv2D", False),
        ("dense_1", {"dense_1_W:0": SQUARE, "dense_1_b:0": VECTOR}, "Dense", True),
    ],
)
def test_a_name_gives_a_class_only_if_the_weights_agree(tmp_path, name, weights, kind, is_numbered):
    (found,) = from_h5(tmp_path, {name: weights}).children
    assert (found.name, found.kind, found.is_numbered) == (name, kind, is_numbered)
    assert len(found.weights) == len(weights)


def test_a_series_from_zero_is_the_users(tmp_path):
    model = from_h5(tmp_path, {name: dense(name) for name in ("dense_0", "dense_1")})
    assert [each.is_numbered for each in model.children] == [False, False]


def test_a_config_puts_a_frozen_layer_of_a_nested_model_back_in_its_place(tmp_path):
    weights = {"encoder": dense("b") | dense("a/x")}
    inner = [layer("InputLayer", "in"), layer("Dense", "a/x", "in"), layer("Dense", "b", "a/x")]
    config = layer("Sequential", "top", layers=[layer("Functional", "encoder", layers=inner)])
    assert not from_h5(tmp_path, weights).children[0].is_ordered
    (encoder,) = from_h5(tmp_path, weights, config).children
    assert encoder.is_ordered
    assert [(each.name, each.inputs, names(each)) for each in encoder.children] == [
        ("in", (), []),
        ("a/x", ("encoder/in",), ["kernel", "bias"]),
        ("b", ("encoder/a/x",), ["kernel", "bias"]),
    ]


def test_the_users_class_may_have_the_name_of_a_librarys(tmp_path):
    config = layer("Sequential", "top", layers=[layer("Attention", "attention")])
    (found,) = from_h5(tmp_path, {"attention": {"attention/u:0": SQUARE}}, config).children
    assert (found.kind, found.is_custom) == ("Attention", True)


@pytest.mark.parametrize(
    "layers",
    [
        None,
        [3],
        [{"class_name": "Dense", "config": "x"}, {"class_name": None}],
        [layer("Dense", "other")],
        [layer("Dense", "fc"), layer("Dense", "fc")],
        [layer("Dense", "fc", "absent")],
        [layer("Dense", ["fc"])],
    ],
)
def test_an_odd_config_gives_less_evidence(tmp_path, layers):
    config = layer("Functional", "top", layers=layers)
    (found,) = from_h5(tmp_path, {"fc": dense("fc")}, config).children
    assert (found.name, found.inputs, names(found)) == ("fc", None, ["kernel", "bias"])


@pytest.mark.parametrize(
    "slot",
    ["Adam/fc/kernel/m:0", "training/Adam/fc/kernel/m:0", "Adam/m/fc/kernel:0", "adam/fc_kernel_m"],
)
def test_a_slot_knows_its_weight_in_each_release(tmp_path, slot):
    model = from_h5(tmp_path, {"fc": dense("fc")}, layer("Net", "net"), {slot: SQUARE})
    optimizer = model.children[-1]
    assert optimizer.kind == "Adam"
    assert [(each.name, each.slot_of) for each in optimizer.weights] == [("m", "fc/fc/kernel:0")]


def test_theanos_kernels_are_refused(tmp_path):
    with pytest.raises(UsageError, match="Theano"):
        from_h5(tmp_path, {"conv": {"conv/kernel": (2, 2, 1, 1)}}, backend="theano")


def test_an_archives_config_names_the_groups_that_it_counts(tmp_path):
    layers = [layer("Dense", "b"), {"class_name": "Block"}, layer("Dense", "a")]
    groups = ["layers/block/up", "layers/block", "layers/dense", "layers/dense_1"]
    model = from_archive(tmp_path, groups, layer("Sequential", "top", layers=layers))
    assert [(each.place, each.name) for each in model.children] == [
        ("layers/dense", "b"),
        ("layers/block", ""),
        ("layers/dense_1", "a"),
    ]


def test_groups_get_no_names_if_one_of_their_class_is_missing(tmp_path):
    config = layer("Sequential", "top", layers=[layer("Dense", "shared"), layer("Dense", "own")])
    model = from_archive(tmp_path, ["layers/dense"], config)
    assert [(each.kind, each.name) for each in model.children] == [("Dense", "")]
    assert not model.is_ordered


def test_objects_get_their_names_from_their_variables(monkeypatch):
    model = from_objects(
        monkeypatch,
        {"variables": 6, "stem": 1, "heads": 2, "root": 0},
        {"_kernel": 4},
        {"a": 3},
        {"kernel": 5},
        ("stem/_kernel", "net/dense_1/kernel"),
        ("variables/0", "net/logits/kernel"),
        {"0": 5},
    )
    assert [(each.place, each.name, each.kind, names(each)) for each in model.walk()] == [
        ("", "net", "", []),
        ("stem", "dense_1", "Dense", ["kernel"]),
        ("heads", "", "", []),
        ("heads/a", "logits", "", ["kernel"]),
    ]


def test_a_graph_keeps_its_layers_without_weights(monkeypatch):
    model = from_objects(
        monkeypatch,
        {"layer_with_weights-0": 1, "layer-1": 1, "layer-0": 2, "lost": 99},
        {"cell": 3},
        {},
        {"recurrent_kernel": 4},
        ("layer_with_weights-0/cell/recurrent_kernel", "lstm/recurrent_kernel"),
    )
    assert [(each.place, each.attribute, each.kind) for each in model.children] == [
        ("layer-0", "layer-0", ""),
        ("layer_with_weights-0", "layer-1", "LSTM"),
    ]


def test_scopes_own_variables_and_optimizers_own_slots():
    keys = ["net/dense_10/kernel", "net/dense_2/kernel", "net/net/dense_2/kernel/Adam_1"]
    model = outline_of(listing(dict.fromkeys(keys, SQUARE), Format.BUNDLE))
    net, adam = model.children
    assert [(each.name, each.order) for each in net.children] == [
        ("dense_2", None),
        ("dense_10", None),
    ]
    assert [(each.name, each.slot_of) for each in adam.weights] == [("Adam_1", keys[1])]


def test_a_meta_file_gives_the_order_and_a_cells_forget_bias(tmp_path):
    def op(name, kind, *inputs, **fields):
        return {"name": name.encode(), "op": kind, "input": [i.encode() for i in inputs], **fields}

    half = [{"key": b"value", "value": {"tensor": {"float_val": [0.5]}}}]
    nodes = [
        op("z/bias", b"VariableV2"),
        op("a/bias", b"VariableV2"),
        op("read", b"Identity", "z/bias"),
        op("gates", b"BiasAdd", "product", "read"),
        op("split", b"Split", "axis", "gates"),
        op("offset", b"Const", attr=half),
        op("sum", b"Add", "split:2", "offset"),
        op("forget", b"Sigmoid", "sum"),
    ]
    (tmp_path / "m.meta").write_bytes(serialize("OpMetaGraph", graph_def={"node": nodes}))
    saved = listing({"a/bias": VECTOR, "z/bias": VECTOR}, Format.BUNDLE)
    model = outline_of(replace(saved, path=str(tmp_path / "m")))
    assert [(each.name, each.order, each.config) for each in model.children] == [
        ("z", 0, {"forget_bias": 0.5}),
        ("a", 1, {}),
    ]


def test_a_model_that_was_built_twice_in_a_graph_keeps_its_names(tmp_path):
    weights = {"inner": dense("dense_1_1") | dense("fc_1")}
    (inner,) = from_h5(tmp_path, weights).children
    assert [each.name for each in inner.children] == ["dense_1", "fc"]
    weights = {"inner": dense("dense_2") | dense("dense_1_1")}
    layers = [layer("Dense", "dense"), layer("Dense", "dense_1")]
    config = layer("Sequential", "top", layers=[layer("Sequential", "inner", layers=layers)])
    (inner,) = from_h5(tmp_path, weights, config).children
    assert [(each.name, each.weights[0].variable.name) for each in inner.children] == [
        ("dense", "dense_2/kernel"),
        ("dense_1", "dense_1_1/kernel"),
    ]


def test_a_model_in_a_wrapper_is_set_apart_from_it(tmp_path):
    (wrapper,) = from_h5(tmp_path, {"time_distributed": dense("a") | dense("b")}).children
    (model,) = wrapper.children
    assert (model.kind, [each.name for each in model.children]) == ("Model", ["a", "b"])
