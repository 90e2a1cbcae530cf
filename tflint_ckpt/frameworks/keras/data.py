"""The data that Keras loads and prepares, whose shapes decide those of the first weights."""

from tflint_ckpt.core.identity import Identity, derive
from tflint_ckpt.core.origin import Origins
from tflint_ckpt.core.shape import Dim, Dims, shape_of
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.tensors import Tensor, static
from tflint_ckpt.frameworks.ops.data import Dataset, data_of
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.identities import Exactly, identify
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import NONE, Elements, Kwargs, Unknown, Value, is_none, opaque
from tflint_ckpt.libraries.numpy import shapes
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, as_dim, as_shape, dim_value
from tflint_ckpt.libraries.numpy.arrays import Array
from tflint_ckpt.libraries.stdlib.file_objects import data_origins

models = Models("tf.keras")

_CHANNELS = {"grayscale": 1, "rgb": 3, "rgba": 4}
_DATASETS = {
    "mnist": (60000, (28, 28), (), "uint8"),
    "fashion_mnist": (60000, (28, 28), (), "uint8"),
    "cifar10": (50000, (32, 32, 3), (1,), "uint8"),
    "cifar100": (50000, (32, 32, 3), (1,), None),
}
"""The number of training images, and the shapes of an image and a label, and the label's type."""


def _laid_out(rt: Runtime, image: Dims, layout: Value = NONE) -> Dims:
    """Height, width and channels in the order that the program has chosen."""
    if is_none(layout):
        layout = rt.library.call(rt, "tf.keras.backend.image_data_format")
    orders = {"channels_last": image, "channels_first": (*image[2:], *image[:2])}
    return orders.get(layout.text(rt), shapes.unknown_dims(len(image)))


def _define_dataset(name: str) -> None:
    @models.function(f"datasets.{name}.load_data", ignores="*args **kwargs")
    def load_data(rt: Runtime) -> Value:
        training, image, label, dtype = _DATASETS[name]
        return Tuple(
            Tuple(
                (
                    Array(ArrayInfo((Dim(count), *_laid_out(rt, shape_of(image))), "uint8")),
                    Array(ArrayInfo(shape_of((count, *label)), dtype)),
                )
            )
            for count in (training, 10000)
        )


for _name in _DATASETS:
    _define_dataset(_name)


@models.function("utils.to_categorical", "utils.np_utils.to_categorical")
def to_categorical(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    given = bind("x num_classes", args, kwargs)
    labels = given.get("y", given["x"])
    shape, classes = static(rt, labels).shape, given["num_classes"]
    if shape is None or (len(shape) > 1 and shape[-1].size is None):
        return opaque(labels, classes)
    outer = shape[:-1] if len(shape) > 1 and shape[-1].size == 1 else shape
    depth = Dim(None, data_of(rt, labels)[1]) if is_none(classes) else as_dim(classes)
    return Array(ArrayInfo((*outer, depth)))


@models.function("utils.pad_sequences", "preprocessing.sequence.pad_sequences")
def pad_sequences(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    given = bind("sequences maxlen dtype='int32'", args, kwargs)
    sequences, dtype = given["sequences"], as_dtype(given["dtype"])
    # Sequences of anything but indices may have more axes.
    if dtype != "int32":
        return opaque(*given.values())
    longest = Dim(None, data_of(rt, sequences)[1])
    width = longest if is_none(given["maxlen"]) else as_dim(given["maxlen"])
    return Array(ArrayInfo((as_dim(sequences.length(rt)), width), dtype))


@models.cls("preprocessing.text.Tokenizer")
class Tokenizer(Native):
    types = ("tf.keras.preprocessing.text.Tokenizer",)
    making: Identity | None = None

    @method("__init__", ignores="*args **kwargs")
    def initialize(self, rt: Runtime, num_words: Value = NONE) -> None:
        self.making = rt.call_identity()
        self.set_attribute(rt, "num_words", num_words)

    @method()
    def fit_on_texts(self, rt: Runtime, texts: Value) -> None:
        origins = data_of(rt, texts)[1] | rt.getattr(self, "word_index").origins
        fit = identify(rt, self.making, *self.attributes.parts(), Exactly(), texts)
        for name in ("word_index", "index_word", "word_counts", "word_docs"):
            table, identity = Unknown(origins, exists=True), derive(fit, name)
            self.set_attribute(rt, name, table.labelled(identity) if identity else table)

    @method()
    def texts_to_matrix(self, rt: Runtime, texts: Value, mode: Value = NONE) -> Value:
        limit, words = rt.getattr(self, "num_words"), rt.getattr(self, "word_index")
        width = Dim(None, words.origins) if is_none(limit) else as_dim(limit)
        return Array(ArrayInfo((as_dim(texts.length(rt)), width), "float64"))


def _image_shape(rt: Runtime, given: Kwargs, size: str) -> Dims:
    mode = given["color_mode"]
    channels = Dim(_CHANNELS.get(mode.text(rt)), mode.origins)
    sizes = as_shape(rt, given[size]) or ()
    plane = sizes if len(sizes) == 2 else shapes.unknown_dims(2)
    return _laid_out(rt, (*plane, channels), given.get("data_format", NONE))


def _classes(rt: Runtime, named: Value, origins: Origins) -> List:
    """The classes, which are the folders of a directory unless they are given."""
    return List(Elements((), Unknown(origins), origins) if is_none(named) else named.elements(rt))


def _from_directory(rt: Runtime, given: Kwargs, sample: Dims, dtype: str) -> Value:
    origins = data_origins(rt, disk.resolve(rt, given["directory"]))
    classes = _classes(rt, given["class_names"], origins)
    batch = () if is_none(given["batch_size"]) else (Dim(),)
    labels = {
        "int": Tensor(batch, "int32"),
        "binary": Tensor((*batch, Dim(1)), "float32"),
        "categorical": Tensor((*batch, as_dim(classes.length(rt))), "float32"),
    }.get(given["label_mode"].text(rt), Unknown())
    inputs = Tensor((*batch, *sample), dtype)
    unlabelled = is_none(given["labels"]) or is_none(given["label_mode"])
    dataset = Dataset(inputs if unlabelled else Tuple((inputs, labels)), Unknown(origins))
    dataset.set_attribute(rt, "class_names", classes)
    return List([dataset] * 2) if given.get("subset", NONE).text(rt) == "both" else dataset


_DIRECTORY = "directory labels='inferred' label_mode='int' class_names"


@models.function("utils.image_dataset_from_directory", "preprocessing.image_dataset_from_directory")
def image_dataset(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    given = bind(f"{_DIRECTORY} color_mode='rgb' batch_size=32 image_size=(256,256)", args, kwargs)
    return _from_directory(rt, given, _image_shape(rt, given, "image_size"), "float32")


@models.function("utils.text_dataset_from_directory", "preprocessing.text_dataset_from_directory")
def text_dataset(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    return _from_directory(rt, bind(f"{_DIRECTORY} batch_size=32", args, kwargs), (), "string")


class ImageBatches(Dataset):
    """What an `ImageDataGenerator` yields."""

    types = ("tf.keras.utils.Sequence",)

    @method("next", "__next__")
    def next(self, rt: Runtime) -> Value:
        return self.element

    def item(self, rt: Runtime, key: Value) -> Value:
        return self.element


_FLOW = "target_size=(256,256) color_mode='rgb' classes class_mode='categorical'"


@models.cls("preprocessing.image.ImageDataGenerator")
class ImageDataGenerator(Native):
    types = ("tf.keras.preprocessing.image.ImageDataGenerator",)

    @method("__init__", ignores="*args **kwargs")
    def initialize(self, rt: Runtime, *, data_format: Value = NONE) -> None:
        self.set_attribute(rt, "data_format", data_format)

    @method(ignores="*args **kwargs")
    def flow(self, rt: Runtime, x: Value, y: Value = NONE) -> Value:
        images = Tensor((Dim(), *shapes.with_rank(static(rt, x).shape, 4)[1:]), "float32")
        return ImageBatches(images if is_none(y) else Tuple((images, Unknown())))

    @method()
    def flow_from_directory(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        given = bind(f"directory {_FLOW}", args, kwargs)
        return self._files(rt, given, data_origins(rt, disk.resolve(rt, given["directory"])))

    @method()
    def flow_from_dataframe(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        given = bind(f"dataframe directory x_col y_col weight_col {_FLOW}", args, kwargs)
        return self._files(rt, given, given["dataframe"].origins)

    def _files(self, rt: Runtime, given: Kwargs, origins: Origins) -> Value:
        layout = {"data_format": rt.getattr(self, "data_format")}
        image = _image_shape(rt, {**given, **layout}, "target_size")
        images = Tensor((Dim(), *image), "float32")
        batches = ImageBatches(
            images if is_none(given["class_mode"]) else Tuple((images, Unknown()))
        )
        for name, value in {
            "num_classes": _classes(rt, given["classes"], origins).length(rt),
            "class_indices": Unknown(origins, exists=True),
            "image_shape": Tuple(map(dim_value, image)),
        }.items():
            batches.set_attribute(rt, name, value)
        return batches
