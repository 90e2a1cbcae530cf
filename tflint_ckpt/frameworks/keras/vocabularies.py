"""The layers that turn tokens and numbers into indices. A vocabulary sizes the layers after it."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from string import punctuation

from tflint_ckpt.core.events import Assign, Overwrite
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.routes import ATTRIBUTES
from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensors import tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec, internal_variable, serials
from tflint_ckpt.frameworks.keras.built_in import CompositeLayer
from tflint_ckpt.frameworks.keras.layer import KerasLayer, define
from tflint_ckpt.frameworks.keras.naming import next_name
from tflint_ckpt.frameworks.layers.building import input_tensors
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind
from tflint_ckpt.frameworks.ops.data import data_of
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import NONE, TRUE, Elements, Unknown, Value, is_none
from tflint_ckpt.libraries.numpy.array_info import as_dim, dim_value

models = Models()

_WITHOUT_PUNCTUATION = str.maketrans("", "", punctuation)


def _encoded(call: LayerCall, depth: Dim) -> Shape:
    """The shape of indices in an `output_mode`."""
    shape, mode = call.shape, call.word("output_mode")
    if mode == "int" or shape is None:
        return shape
    if mode == "one_hot":
        last = shape[-1].size if shape else 1
        # A last axis of one is replaced, but a batch of one may not be.
        if (last is None and len(shape) > 1) or (last == 1 and len(shape) < 2):
            return None
        return (*shape[: -1 if last == 1 else None], depth)
    return None if mode is None else (*shape[:-1], depth)


class Encoder(CompositeLayer):
    def output_shape_of(self, call: LayerCall) -> Shape:
        return self.kind.output(call)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        call = self.layer_call(rt, (input_tensors(rt, inputs)[0].shape,))
        mode = call.word("output_mode")
        # The type of indices and of encodings differs between layers and between versions.
        dtype = "int64" if mode == "int" and call["invert"].truth(rt) is False else None
        return tensor(
            rt, None if self.uncertainty else self.output_shape_of(call), dtype, (), [inputs]
        )


def _replace(rt: Runtime, targets: Collection[int]) -> None:
    blanks = tuple(Overwrite(serial, is_blank=True) for serial in targets)
    eager.change(rt, Assign, targets, overwrites=blanks)


class Discretization(Encoder):
    def set_name(self, rt: Runtime, name: Value) -> None:
        super().set_name(rt, name)
        if is_none(self.option("bin_boundaries")) and not self.is_keras_3(rt):
            spec = VariableSpec(shape=(Dim(2), Dim()), trainable=False, role=Role.STATISTIC)
            self.set_attribute(rt, "summary", self.add_state(rt, Name("summary"), spec))

    def output_shape_of(self, call: LayerCall) -> Shape:
        edges = call["bin_boundaries"]
        bins = call.dim("num_bins") if is_none(edges) else as_dim(edges.length(call.rt)) + 1
        return _encoded(call, bins)

    @method(ignores="*args **kwargs")
    def adapt(self, rt: Runtime) -> None:
        if summary := serials(self.fixed.content.all):
            _replace(rt, summary)


class LookupLayer(Encoder):
    def __init__(self, package: str, class_name: str, kind: LayerKind) -> None:
        super().__init__(package, class_name, kind)
        self.tokens = Cell(Elements((), Unknown()), Elements.join)
        """The vocabulary, with its mask and its tokens for what is not in it."""
        self.table: Variable | None = None
        """Stands for the vocabulary, unless the constructor is given it."""
        self.counts: tuple[Variable, ...] = ()
        """The empty table that `adapt` leaves behind, as TensorFlow's format stores it."""

    def set_name(self, rt: Runtime, name: Value) -> None:
        super().set_name(rt, name)
        if self.layer_call(rt, ()).word("output_mode") in ("tf_idf", "tf-idf"):
            rt.gap(f"the weights of `{self.class_name}` for TF-IDF are not modelled")
        if not is_none(self.option("vocabulary")):
            self.set_vocabulary(rt, self.option("vocabulary"))
            return
        self.table = internal_variable(rt, "vocabulary", None, None, Role.VOCABULARY)
        owner = "_lookup_layer/" * isinstance(self, TextVectorization)
        tokens = "int64" if self.class_name == "IntegerLookup" else "string"
        self.counts = tuple(
            internal_variable(
                rt,
                f"{owner}token_counts/{ATTRIBUTES}table-{end}",
                (Dim(0),),
                dtype,
                Role.OTHER,
            )
            for end, dtype in (("keys", tokens), ("values", "int64"))
        )

    def reserved(self, rt: Runtime) -> list[object]:
        mask, others = self.option("mask_token").plain(), self.option("num_oov_indices").plain()
        if not isinstance(others, int):
            raise NotKnown
        masks = [mask] if mask is not None and self.option("output_mode").plain() == "int" else []
        return masks + [self.option("oov_token").plain()] * others

    def split(self, sample: object) -> list[object]:
        return [sample]

    def _learn(
        self, rt: Runtime, source: Value, choose: Callable[[list[object]], list[object]]
    ) -> None:
        content, origins = data_of(rt, source)
        origins |= self.option("max_tokens").origins
        try:
            if content is None or self.uncertainty:
                raise NotKnown
            tokens = Elements(tuple(lift(t, origins) for t in choose(content)), None, origins)
        except NotKnown:
            tokens = Elements((), Unknown(origins), origins)
        self.tokens.set(rt.heap, tokens)
        if self.table:
            _replace(rt, [each.serial for each in (self.table, *self.counts)])

    @method()
    def set_vocabulary(self, rt: Runtime, vocabulary: Value, idf_weights: Value = NONE) -> None:
        def choose(tokens: list[object]) -> list[object]:
            reserved = self.reserved(rt)
            complete = not is_file and tokens[: len(reserved)] == reserved
            return tokens if complete else reserved + tokens

        if is_file := "builtins.str" in (vocabulary.types or ()):
            vocabulary = rt.library.call(rt, "tf.data.TextLineDataset", vocabulary)
        self._learn(rt, vocabulary, choose)

    @method()
    def adapt(
        self, rt: Runtime, data: Value, batch_size: Value = NONE, steps: Value = NONE
    ) -> None:
        def choose(samples: list[object]) -> list[object]:
            reserved, limit = self.reserved(rt), self.option("max_tokens").plain()
            counts = Counter(token for sample in samples for token in self.split(sample))
            mixed = len({type(token) for token in counts}) > 1
            if mixed or not is_none(steps) or not isinstance(limit, int | None):
                raise NotKnown
            ranked = sorted(counts, key=lambda token: (counts[token], token), reverse=True)
            return (reserved + [token for token in ranked if token not in reserved])[:limit]

        self._learn(rt, data, choose)

    @method("vocabulary_size", "vocab_size")
    def vocabulary_size(self, rt: Runtime) -> Value:
        tokens = self.tokens.get()
        return dim_value(Dim(None if tokens.rest else len(tokens.items), tokens.origins))

    @method()
    def get_vocabulary(self, rt: Runtime, include_special_tokens: Value = TRUE) -> Value:
        tokens = self.tokens.get()
        if include_special_tokens.truth(rt):
            return List(tokens)
        return List(Elements((), Unknown(tokens.origins), tokens.origins))

    def depth(self, call: LayerCall) -> Dim:
        padded = call["pad_to_max_tokens"].truth(call.rt)
        if padded is False:
            return as_dim(self.vocabulary_size(call.rt))
        return call.dim("max_tokens") if padded else Dim()

    def output_shape_of(self, call: LayerCall) -> Shape:
        return _encoded(call, self.depth(call))


def adapts_vocabulary(value: Value) -> bool:
    """Whether a layer holds a vocabulary that Keras 2 counts as a weight, though it has no key."""
    layer = value.unwrap()
    if isinstance(layer, LookupLayer):
        return is_none(layer.option("vocabulary"))
    return isinstance(layer, KerasLayer) and any(map(adapts_vocabulary, layer.sublayers()))


class TextVectorization(LookupLayer):
    def set_name(self, rt: Runtime, name: Value) -> None:
        super().set_name(rt, name)
        # Its own lookup takes a number from the layers that follow.
        next_name(rt, self.package, "string_lookup")

    def reserved(self, rt: Runtime) -> list[object]:
        return ["", "[UNK]"] if self.option("output_mode").plain() == "int" else ["[UNK]"]

    def split(self, sample: object) -> list[object]:
        cleaning, unit = self.option("standardize").plain(), self.option("split").plain()
        # TensorFlow changes the case of ASCII letters only, and splits only at ASCII spaces.
        if not (isinstance(sample, str) and sample.isascii() and is_none(self.option("ngrams"))):
            raise NotKnown
        if "lower" in str(cleaning):
            sample = sample.lower()
        if "strip_punctuation" in str(cleaning):
            sample = sample.translate(_WITHOUT_PUNCTUATION)
        if unit == "whitespace":
            return re.findall(r"\S+", sample, re.ASCII)
        return list(sample) if unit == "character" else [sample]

    def output_shape_of(self, call: LayerCall) -> Shape:
        mode = call.word("output_mode")
        if mode is None or not call.shape or is_none(call["split"]):
            return None
        width = call.dim("output_sequence_length") if mode == "int" else self.depth(call)
        return (call.size(0), width)


def _fixed(signature: str, depth: str) -> LayerKind:
    return LayerKind(f"{depth} {signature}", output=lambda call: _encoded(call, call.dim(depth)))


_ENCODING = "output_mode='int' sparse pad_to_max_tokens"
for _name, _other in (("StringLookup", "'[UNK]'"), ("IntegerLookup", "-1")):
    _signature = f"""
        max_tokens num_oov_indices=1 mask_token oov_token={_other} vocabulary idf_weights invert
        {_ENCODING} encoding vocabulary_dtype oov_method salt
    """
    define(models, LookupLayer, LayerKind(_signature), _name)
define(
    models,
    TextVectorization,
    LayerKind(
        f"""
        max_tokens standardize='lower_and_strip_punctuation' split='whitespace' ngrams
        output_mode='int' output_sequence_length {_ENCODING} vocabulary idf_weights ragged encoding
        """
    ),
    "TextVectorization",
)
define(
    models,
    Discretization,
    LayerKind("bin_boundaries num_bins epsilon output_mode='int' sparse"),
    "Discretization",
)
define(models, Encoder, _fixed("output_mode='multi_hot' sparse", "num_tokens"), "CategoryEncoding")
define(models, Encoder, _fixed("mask_value salt output_mode='int' sparse", "num_bins"), "Hashing")
define(models, Encoder, _fixed("output_mode='int' sparse", "num_bins"), "HashedCrossing")
