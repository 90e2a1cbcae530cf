"""The MNIST reader of TensorFlow 1's tutorials, whose images often size the first layer."""

from tflint_ckpt.core.shape import Dim, Dims, Shape, shape_of
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import FALSE, TRUE, Const, Elements, Unknown, Value, opaque
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, as_dim
from tflint_ckpt.libraries.numpy.arrays import Array

models = Models("tf.contrib.learn.datasets.mnist")
models.alias(
    models.prefix,
    "tf.examples.tutorials.mnist.input_data",
    "tf.contrib.learn.python.learn.datasets.mnist",
)

_FLOAT = Const("float32")


class _Data(Native):
    """Whatever is not described here is plain data."""

    def attribute(self, rt: Runtime, name: str) -> Value:
        return super().attribute(rt, name) or Unknown(exists=True)

    def elements(self, rt: Runtime) -> Elements:
        return Unknown().elements(rt)

    def item(self, rt: Runtime, key: Value) -> Value:
        return Unknown(exists=True)


class _Split(_Data):
    """Its length stays open, since the folder may hold another set in the same format."""

    def __init__(self, image: ArrayInfo, label: ArrayInfo) -> None:
        super().__init__()
        self._image, self._label = image, label

    @attribute()
    def images(self, rt: Runtime) -> Value:
        return _rows(Dim(), self._image)

    @attribute()
    def labels(self, rt: Runtime) -> Value:
        return _rows(Dim(), self._label)

    @method(ignores="*args **kwargs")
    def next_batch(self, rt: Runtime, batch_size: Value) -> Value:
        return Tuple(_rows(as_dim(batch_size), row) for row in (self._image, self._label))


def _rows(count: Dim, row: ArrayInfo) -> Array:
    return Array(ArrayInfo(None if row.shape is None else (count, *row.shape), row.dtype))


def _either(rt: Runtime, switch: Value, on: Dims, off: Dims) -> Shape:
    return {True: on, False: off, None: None}[switch.truth(rt)]


@models.function(ignores="*args **kwargs")
def read_data_sets(
    rt: Runtime,
    train_dir: Value,
    fake_data: Value = FALSE,
    one_hot: Value = FALSE,
    dtype: Value = _FLOAT,
    reshape: Value = TRUE,
) -> Value:
    if fake_data.truth(rt) is not False:
        return opaque(train_dir, fake_data)
    image = ArrayInfo(_either(rt, reshape, shape_of([784]), shape_of([28, 28, 1])), as_dtype(dtype))
    label = ArrayInfo(_either(rt, one_hot, shape_of([10]), ()), None)
    splits = _Data()
    for name in ("train", "validation", "test"):
        splits.attributes[name] = _Split(image, label)
    return splits
