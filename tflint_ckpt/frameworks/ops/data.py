"""`tf.data`. A dataset is known by the structure, shapes and dtypes of its elements."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.origin import Origins
from tflint_ckpt.core.shape import Dim, shape_origins
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.dtypes import dtype_value
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape, batched, unbatched
from tflint_ckpt.frameworks.base.tensors import BareOp, Tensor, fetched
from tflint_ckpt.frameworks.base.variables import VariableSpec, create
from tflint_ckpt.frameworks.ops.structures import converted, from_specs, new_like
from tflint_ckpt.interpreter.containers import Iterator, List, Tuple
from tflint_ckpt.interpreter.native import Builtin, Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Const,
    Elements,
    Unknown,
    Value,
    contents,
    is_none,
    join,
    origins_of,
)
from tflint_ckpt.libraries.numpy.array_info import Shaped, as_dim
from tflint_ckpt.libraries.stdlib.file_objects import open_file

models = Models("tf")
models.alias("tf.data.experimental", "tf.contrib.data")
for _name in ("Dataset", "Iterator", "TextLineDataset", "TFRecordDataset"):
    models.alias(f"tf.data.{_name}", f"tf.data.experimental.{_name}")


class ElementSource(Native):
    """What datasets and their iterators share."""

    def __init__(self, element: Value, samples: Value | None = None) -> None:
        super().__init__()
        self.element = element
        self.samples = samples or Unknown()
        """All that it yields, in any order and batching. It says which files they come from."""

    def join(self, other: Value) -> Value | None:
        if type(other) is not type(self):
            return None
        return type(self)(join(self.element, other.element), _origins_only(self, other))

    def elements(self, rt: Runtime) -> Elements:
        """A program that trains has a first batch, which is where lazy models are built."""
        return Elements((new_like(rt, self.element),), new_like(rt, self.element))

    @attribute()
    def output_types(self, rt: Runtime) -> Value:
        return _described(self.element, lambda leaf: dtype_value(leaf.dtype))

    @attribute()
    def output_shapes(self, rt: Runtime) -> Value:
        return _described(self.element, lambda leaf: TensorShape(leaf.shape))


def _origins_only(*sources: Value) -> Value:
    """Samples of which only the origins are known."""
    leaves = contents(sources)
    origins = origins_of(
        *(leaf.samples if isinstance(leaf, ElementSource) else leaf for leaf in leaves)
    )
    sized = (shape_origins(leaf.shape) for leaf in leaves if isinstance(leaf, Shaped))
    return Unknown(origins.union(*sized))


def data_of(rt: Runtime, source: Value) -> tuple[list[object] | None, Origins]:
    """The scalars in a dataset or a nested list when all are known, and where they come from."""
    samples = source.samples if isinstance(source, ElementSource) else source
    if isinstance(samples, Shaped) and samples.info.cells:
        samples = List(samples.info.cells)
    leaves = nest.leaves(samples)
    known = [leaf.value for leaf in leaves.items if isinstance(leaf, Const)]
    whole = len(known) == len(leaves.all) and all(isinstance(x, str | int) for x in known)
    return known if whole else None, _origins_only(samples).origins | leaves.origins


def _described(element: Value, describe: Callable[[Tensor], Value]) -> Value:
    return nest.mapped(lambda x: describe(x) if isinstance(x, Tensor) else Unknown(), element)


class DatasetIterator(ElementSource):
    types = ("tf.data.Iterator",)
    resource: Name | None = None
    """The name of its op, where that is known."""

    @method("get_next", "next", "__next__")
    def get_next(self, rt: Runtime, name: Value = NONE) -> Value:
        default_graph(rt).unique(
            rt, Name("IteratorGetNext") if is_none(name) else Name.of(rt, name)
        )
        return new_like(rt, self.element)

    @attribute()
    def initializer(self, rt: Runtime) -> Value:
        return BareOp(None, None)

    @method(ignores="*args **kwargs")
    def make_initializer(self, rt: Runtime) -> Value:
        return BareOp(None, None)

    @method()
    def string_handle(self, rt: Runtime, name: Value = NONE) -> Value:
        return Tensor((), "string")


class Dataset(ElementSource):
    types = ("tf.data.Dataset",)

    def _trace(self, rt: Runtime, function: Value) -> Value:
        element = new_like(rt, self.element)
        args = element.content.items if type(element) is Tuple else (element,)
        # The function gets a graph of its own, so its ops take no names from ours.
        with default_graph(rt).naming(rt, Name("Dataset_map/")):
            if isinstance(element, Unknown):
                # It may be a tuple, which is passed as several arguments.
                return function.call(rt, (), {SPREAD: element})
            return function.call(rt, args, {})

    def _yielding(self, element: Value) -> Dataset:
        return Dataset(element, _origins_only(self))

    @method("shuffle", "prefetch", "cache", "with_options", "snapshot", ignores="*args **kwargs")
    def reordered(self, rt: Runtime) -> Value:
        return Dataset(self.element, self.samples)

    @method(
        "repeat",
        "take",
        "take_while",
        "skip",
        "shard",
        "filter",
        "unique",
        "ignore_errors",
        ignores="*args **kwargs",
    )
    def thinned(self, rt: Runtime) -> Value:
        return self._yielding(self.element)

    @attribute()
    def element_spec(self, rt: Runtime) -> Value:
        return self.element

    @method()
    def as_numpy_iterator(self, rt: Runtime) -> Value:
        return Iterator(Elements((fetched(self.element),), fetched(self.element)))

    @method()
    def get_single_element(self, rt: Runtime) -> Value:
        return new_like(rt, self.element)

    @method("map", "map_with_legacy_function", ignores="*args **kwargs")
    def map(self, rt: Runtime, map_func: Value) -> Dataset:
        result = self._trace(rt, map_func)
        if type(result) is List:
            result = Tuple(result.content)
        return self._yielding(converted(rt, result))

    @method("flat_map", "interleave", ignores="*args **kwargs")
    def flat_map(self, rt: Runtime, map_func: Value) -> Value:
        return self._yielding(_element(self._trace(rt, map_func)))

    @method(ignores="**kwargs")
    def batch(self, rt: Runtime, batch_size: Value, drop_remainder: Value = NONE) -> Value:
        if drop_remainder.truth(rt) is False:
            return Dataset(new_like(rt, self.element, batched(Dim())), self.samples)
        size = as_dim(batch_size) if drop_remainder.truth(rt) else Dim()
        return self._yielding(new_like(rt, self.element, batched(size)))

    @method()
    def padded_batch(
        self,
        rt: Runtime,
        batch_size: Value,
        padded_shapes: Value = NONE,
        padding_values: Value = NONE,
        drop_remainder: Value = NONE,
    ) -> Value:
        padded = from_specs(rt, self.output_types(rt), padded_shapes)
        source = self if is_none(padded_shapes) else self._yielding(padded)
        return source.batch(rt, batch_size, drop_remainder)

    @method()
    def unbatch(self, rt: Runtime) -> Value:
        return Dataset(new_like(rt, self.element, unbatched), self.samples)

    @method()
    def enumerate(self, rt: Runtime, start: Value = NONE) -> Value:
        return self._yielding(Tuple([Tensor((), "int64"), self.element]))

    @method()
    def concatenate(self, rt: Runtime, dataset: Value) -> Value:
        return Dataset(join(self.element, _element(dataset)), _origins_only(self, dataset))

    @method()
    def apply(self, rt: Runtime, transformation_func: Value) -> Value:
        result = rt.call(transformation_func, self)
        return result if isinstance(result, Dataset) else Dataset(Unknown())

    @method()
    def make_one_shot_iterator(self, rt: Runtime) -> Value:
        return _one_shot_iterator(rt, self)

    @method("make_initializable_iterator", "__iter__")
    def iterator(self, rt: Runtime, shared_name: Value = NONE) -> Value:
        return DatasetIterator(self.element)


def _element(source: Value) -> Value:
    return source.element if isinstance(source, ElementSource) else Unknown()


def next_element(rt: Runtime, value: Value) -> Value:
    """A dataset's element. Anything else is left as it is."""
    return new_like(rt, value.element) if isinstance(value, Dataset) else value


@models.function("data.Dataset.from_tensors")
def from_tensors(rt: Runtime, tensors: Value) -> Value:
    return Dataset(converted(rt, tensors))


@models.function("data.Dataset.from_tensor_slices")
def from_tensor_slices(rt: Runtime, tensors: Value) -> Value:
    return Dataset(
        new_like(rt, converted(rt, tensors), unbatched), nest.mapped(lambda x: x, tensors)
    )


def _specified(rt: Runtime, spec: Value) -> Value:
    return from_specs(rt, rt.getattr(spec, "dtype"), rt.getattr(spec, "shape"))


@models.function("data.Dataset.from_generator")
def from_generator(
    rt: Runtime,
    generator: Value,
    output_types: Value = NONE,
    output_shapes: Value = NONE,
    args: Value = NONE,
    output_signature: Value = NONE,
) -> Value:
    if not is_none(output_signature):
        return Dataset(nest.mapped(partial(_specified, rt), output_signature))
    return Dataset(from_specs(rt, output_types, output_shapes))


@models.function("data.Dataset.range", "data.experimental.Counter", ignores="*args")
def range_(rt: Runtime) -> Value:
    return Dataset(Tensor((), "int64"))


@models.function("data.Dataset.zip")
def zip_(rt: Runtime, /, *several: Value, datasets: Value = NONE) -> Value:
    zipped = Tuple(several) if len(several) > 1 else next(iter(several), datasets)
    return Dataset(nest.mapped(_element, zipped), _origins_only(zipped))


@models.function("data.TextLineDataset")
def text_lines(rt: Runtime, filenames: Value, *args: Value, **kwargs: Value) -> Value:
    names, lines = nest.leaves(filenames), Elements()
    for name in names.all:
        lines = lines.concat(open_file(rt, name).elements(rt))
    samples = nest.mapped(lambda line: rt.invoke(line, "rstrip", "\n"), List(lines))
    # The other arguments may say that the files are compressed.
    return Dataset(
        Tensor((), "string"), _origins_only(samples) if args or kwargs or names.rest else samples
    )


@models.function(
    "data.TFRecordDataset",
    "data.FixedLengthRecordDataset",
    "data.Dataset.list_files",
    ignores="*args **kwargs",
)
def records(rt: Runtime) -> Value:
    return Dataset(Tensor((), "string"))


@models.function("data.make_one_shot_iterator")
def _one_shot_iterator(rt: Runtime, dataset: Value) -> Value:
    iterator = DatasetIterator(_element(dataset))
    iterator.resource = default_graph(rt).unique(rt, Name("OneShotIterator"))
    return iterator


@models.function("data.experimental.make_saveable_from_iterator")
def make_saveable_from_iterator(rt: Runtime, iterator: Value) -> Value:
    """Its position, which a Saver stores as it does a variable. TensorFlow 2 has another key."""
    name = iterator.resource if isinstance(iterator, DatasetIterator) else None
    if name is None or rt.has(Behaviour.DROPS_V1_API):
        rt.gap("the key of the state that `make_saveable_from_iterator` saves is not known")
        return Unknown(exists=True)
    spec = VariableSpec(shape=(), dtype="variant", trainable=False, collections=(), role=Role.OTHER)
    return create(rt, name._replace(text=f"{name.text}:0-state"), spec)


@models.function("data.make_initializable_iterator")
def make_iterator(rt: Runtime, dataset: Value, shared_name: Value = NONE) -> Value:
    return DatasetIterator(_element(dataset))


@models.function("data.get_output_types")
def get_output_types(rt: Runtime, dataset_or_iterator: Value) -> Value:
    return rt.getattr(dataset_or_iterator, "output_types")


@models.function("data.get_output_shapes")
def get_output_shapes(rt: Runtime, dataset_or_iterator: Value) -> Value:
    return rt.getattr(dataset_or_iterator, "output_shapes")


@models.function("data.Iterator.from_structure", ignores="*args **kwargs")
def from_structure(rt: Runtime, output_types: Value, output_shapes: Value = NONE) -> Value:
    return DatasetIterator(from_specs(rt, output_types, output_shapes))


@models.function("data.Iterator.from_string_handle")
def from_string_handle(rt: Runtime, string_handle: Value, *args: Value, **kwargs: Value) -> Value:
    return rt.call(Builtin("tf.data.Iterator.from_structure", from_structure), *args, **kwargs)


def _transformation(name: str, method_name: str, **fixed: object) -> None:
    """A function for `Dataset.apply` that does what one of the dataset's methods does."""

    def configure(rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        def transform(rt: Runtime, dataset: Value) -> Value:
            return rt.invoke(dataset, method_name, *args, **(kwargs | fixed))

        return Builtin(f"tf.data.experimental.{name}", transform)

    models.function(f"data.experimental.{name}")(configure)


for _name in ("shuffle_and_repeat", "ignore_errors", "prefetch_to_device", "copy_to_device"):
    _transformation(_name, "shuffle")
_transformation("parallel_interleave", "interleave")
_transformation("unbatch", "unbatch")
_transformation("batch_and_drop_remainder", "batch", drop_remainder=True)
_transformation("padded_batch_and_drop_remainder", "padded_batch", drop_remainder=True)


@models.function("data.experimental.map_and_batch")
def map_and_batch(
    rt: Runtime,
    map_func: Value,
    batch_size: Value,
    num_parallel_batches: Value = NONE,
    drop_remainder: Value = NONE,
    num_parallel_calls: Value = NONE,
) -> Value:
    def transform(rt: Runtime, dataset: Value) -> Value:
        return Dataset(_element(dataset)).map(rt, map_func).batch(rt, batch_size, drop_remainder)

    return Builtin("tf.data.experimental.map_and_batch", transform)


@models.function("estimator.inputs.numpy_input_fn", ignores="*args **kwargs")
def numpy_input_fn(rt: Runtime, x: Value, y: Value = NONE) -> Value:
    def input_fn(rt: Runtime) -> Value:
        arrays = x if is_none(y) else Tuple([x, y])
        return new_like(rt, arrays, lambda shape: batched(Dim())(unbatched(shape)))

    return Builtin("tf.estimator.inputs.numpy_input_fn", input_fn)
