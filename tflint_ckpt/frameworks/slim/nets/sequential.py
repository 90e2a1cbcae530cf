"""VGG, AlexNet and OverFeat: a stack of convolutions, then three that stand for dense layers."""

from collections.abc import Iterator
from dataclasses import dataclass

from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.slim.nets.calls import (
    LINEAR,
    NETS,
    EndPoints,
    arg_scope,
    call,
    function,
    squeezed,
)
from tflint_ckpt.frameworks.slim.nets.specs import Repeat, SlimLayer, chain, conv, max_pool
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import TRUE, Const, Value

models = Models(NETS)

_CLASSES, _KEEP, _DECAY = Const(1000), Const(0.5), Const(0.0005)
_BIASED = {"biases_initializer": "zeros"}


@dataclass(frozen=True)
class _Network:
    features: tuple[SlimLayer | Repeat, ...]
    fc6_depth: int
    fc6_size: int
    biased_head: bool = False
    """Whether the last three layers override an `arg_scope` that turns biases off."""
    collection_stem: str = "original_name_scope"
    """The attribute of its variable scope that the collection of end points is named after."""

    def classify(
        self, rt: Runtime, x: Value, classes: Value, keep: Value, training: Value
    ) -> Value:
        biases = _BIASED if self.biased_head else {}
        x = chain(rt, x, self.features)
        for number, depth, size, padding in (
            (6, self.fc6_depth, self.fc6_size, {"padding": "VALID"}),
            (7, 4096, 1, {}),
        ):
            x = call(rt, "conv2d", x, depth, size, scope=f"fc{number}", **padding, **biases)
            x = call(rt, "dropout", x, keep, is_training=training, scope=f"dropout{number}")
        return call(rt, "conv2d", x, classes, 1, scope="fc8", **LINEAR, **biases)


def _vgg_features(*repetitions: int) -> Iterator[SlimLayer | Repeat]:
    stages = zip(repetitions, (64, 128, 256, 512, 512), strict=True)
    for number, (times, depth) in enumerate(stages, 1):
        yield Repeat(f"conv{number}", times, depth)
        yield max_pool(f"pool{number}", 2)


_NETWORKS = {
    "vgg.vgg_a": _Network(tuple(_vgg_features(1, 1, 2, 2, 2)), 4096, 7),
    "vgg.vgg_16": _Network(tuple(_vgg_features(2, 2, 3, 3, 3)), 4096, 7),
    "vgg.vgg_19": _Network(tuple(_vgg_features(2, 2, 4, 4, 4)), 4096, 7, collection_stem="name"),
    "alexnet.alexnet_v2": _Network(
        (
            *(conv("conv1", 64, 11, stride=4, padding="VALID"), max_pool("pool1", 3, stride=2)),
            *(conv("conv2", 192, 5), max_pool("pool2", 3, stride=2)),
            *(conv("conv3", 384, 3), conv("conv4", 384, 3), conv("conv5", 256, 3)),
            max_pool("pool5", 3, stride=2),
        ),
        fc6_depth=4096,
        fc6_size=5,
        biased_head=True,
    ),
    "overfeat.overfeat": _Network(
        (
            *(conv("conv1", 64, 11, stride=4, padding="VALID"), max_pool("pool1", 2)),
            *(conv("conv2", 256, 5, padding="VALID"), max_pool("pool2", 2)),
            *(conv("conv3", 512, 3), conv("conv4", 1024, 3), conv("conv5", 1024, 3)),
            max_pool("pool5", 2),
        ),
        fc6_depth=3072,
        fc6_size=6,
        biased_head=True,
        collection_stem="name",
    ),
}


def _define(name: str, network: _Network) -> None:
    default_scope = Const(name.partition(".")[2])

    @models.function(name)
    def build(
        rt: Runtime,
        inputs: Value,
        num_classes: Value = _CLASSES,
        is_training: Value = TRUE,
        dropout_keep_prob: Value = _KEEP,
        spatial_squeeze: Value = TRUE,
        scope: Value = default_scope,
    ) -> Value:
        with enter_scope(rt, scope, default_scope.value) as opened:
            collection = EndPoints(rt, rt.getattr(opened, network.collection_stem))
            with collection.collecting("conv2d", "max_pool2d"):
                logits = network.classify(rt, inputs, num_classes, dropout_keep_prob, is_training)
            end_points = collection.as_dict()
            logits = squeezed(rt, logits, spatial_squeeze, "fc8/squeezed")
            end_points.set_item(rt, opened.name.value("/fc8"), logits)
            return Tuple((logits, end_points))


for _name, _network in _NETWORKS.items():
    _define(_name, _network)
    if _name != "overfeat.overfeat":
        models.define(224, f"{_name}.default_image_size")
models.alias(f"{NETS}.vgg.vgg_16", f"{NETS}.vgg.vgg_d")
models.alias(f"{NETS}.vgg.vgg_19", f"{NETS}.vgg.vgg_e")


@models.function("vgg.vgg_arg_scope")
def vgg_arg_scope(rt: Runtime, weight_decay: Value = _DECAY) -> Value:
    weighted = {
        "activation_fn": function(rt, "tf.nn.relu"),
        "weights_regularizer": call(rt, "l2_regularizer", weight_decay),
    }
    with (
        arg_scope(rt, "conv2d", "fully_connected", **weighted, **_BIASED),
        arg_scope(rt, "conv2d", padding="SAME") as scope,
    ):
        return scope


@models.function("alexnet.alexnet_v2_arg_scope", "overfeat.overfeat_arg_scope")
def alexnet_arg_scope(rt: Runtime, weight_decay: Value = _DECAY) -> Value:
    with arg_scope(rt, "max_pool2d", padding="VALID"):
        return vgg_arg_scope(rt, weight_decay)
