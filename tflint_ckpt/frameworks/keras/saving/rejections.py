"""Why Keras raises at a save or a load, whatever the weights are."""

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Rejection

_TF_FORMAT = "tf.train.Checkpoint(model).restore(PATH)"

NO_PATH = Rejection(
    Cause.PATH,
    "there is no file to load",
    "the path is None",
    "load only when there is a file, and pass its path",
)
UNBUILT_LOAD = Rejection(
    Cause.UNBUILT,
    "the model is not built, so Keras will refuse to load it",
    "this format fills only the weights that exist, and a model creates them at its first call",
    "call the model once before loading it",
)
UNBUILT_LAYERS = Rejection(
    Cause.UNBUILT,
    "some layers will not be built, so Keras will refuse their weights",
    "load_model runs a model's own `build`, and does not call the layers that it creates",
    "build those layers in `build` too, or call the model once and use load_weights",
)
SUBCLASSED_LOAD = Rejection(
    Cause.UNBUILT,
    "the model will not be built, so Keras will refuse its weights",
    "an .h5 file does not record the input of a subclassed model",
    "save it as a .keras file, or call the model once and use load_weights",
)
UNBUILT_SAVE = Rejection(
    Cause.UNBUILT,
    "the model is not built, so Keras will refuse to save it",
    "a model creates its weights at its first call",
    "call the model once before saving it",
)
NAME_TWICE = Rejection(
    Cause.FORMAT,
    "Keras will refuse to save two weights of one name",
    "an .h5 file stores the weights of a layer under their names",
    "give each weight a name of its own, or save a .keras file",
)
WEIGHTS_SUFFIX = Rejection(
    Cause.FORMAT,
    "Keras 3 will refuse to save weights under this name",
    "the name of a weights file must end in .weights.h5",
    "use that suffix, for saving and for loading",
)
MODEL_SUFFIX = Rejection(
    Cause.FORMAT,
    "Keras 3 will refuse to save a model under this name",
    "the name must end in .keras or .h5; Keras 3 writes a SavedModel only with export()",
    "use the suffix .keras, for saving and for loading",
)
SAVE_FORMAT = Rejection(
    Cause.FORMAT,
    "Keras will refuse this save_format",
    "Keras 3 goes by the suffix alone, and Keras 2 allows only a format that fits the suffix",
    "leave save_format out",
)
SUBCLASSED_HDF5 = Rejection(
    Cause.FORMAT,
    "Keras 2 will refuse to save a subclassed model as HDF5",
    "that format holds only functional and Sequential models",
    "use save_weights, or save to a folder",
)
UNREADABLE_WEIGHTS = Rejection(
    Cause.FORMAT,
    "Keras 3 will refuse to load weights from this path",
    "it reads only .keras, .weights.h5 and .h5 files, and not TensorFlow's format",
    f"save and load a .weights.h5 file, or read TensorFlow's format with {_TF_FORMAT}",
)
UNREADABLE_MODEL = Rejection(
    Cause.FORMAT,
    "Keras 3 will refuse to load a model from this path",
    "it reads only .keras and .h5 files, and no SavedModel",
    "save and load a .keras file, or wrap a SavedModel in keras.layers.TFSMLayer",
)
OTHER_LAYOUT = Rejection(
    Cause.FORMAT,
    "the file is not in the format that its suffix stands for",
    "the suffix picks the reader, and .h5, .weights.h5 and .keras files are laid out differently",
    "give the file the suffix of the format that it was saved in",
)
BY_NAME = Rejection(
    Cause.FORMAT,
    "Keras will refuse by_name for this format",
    "only .h5 files are matched by the names of layers",
    "leave by_name out, or save an .h5 file",
)
EARLY_BY_NAME = Rejection(
    Cause.FORMAT,
    "this release of Keras 3 will refuse by_name",
    "its early releases count all the model's weights as its own, and find too few in the file",
    "leave by_name out, or use a later Keras",
)
FOLDER = Rejection(
    Cause.FORMAT,
    "Keras will refuse to load weights from this folder",
    "before TensorFlow 2.5, load_weights reads no SavedModel",
    "pass FOLDER/variables/variables, or use load_model",
)
CALLBACK_SUFFIX = Rejection(
    Cause.FORMAT,
    "Keras 3 will refuse this name for a ModelCheckpoint",
    "the name of a whole model must end in .keras, or from Keras 3.8 on in .h5",
    "use the suffix .keras, for saving and for loading",
)
SKIP_MISMATCH = Rejection(
    Cause.FORMAT,
    "Keras 2 will refuse skip_mismatch here",
    "outside .weights.h5 and .keras files it skips only when it matches by name",
    "pass by_name=True as well, with an .h5 file",
)
WEIGHTS_ONLY = Rejection(
    Cause.FORMAT,
    "there is no model to load in this file",
    "it holds weights only, as save_weights and save_weights_only=True write them",
    "build the model and call load_weights, or save the whole model",
)
UNSAFE_LAMBDA = Rejection(
    Cause.FORMAT,
    "Keras will refuse to load the model's Lambda layer",
    "it holds the code of a lambda, which safe mode does not run",
    "use a registered layer instead, or pass safe_mode=False if you trust the file",
)
UNSAFE_JSON = UNSAFE_LAMBDA._replace(
    help="use a registered layer instead, or build the model in code and call load_weights"
)


class Refused(Exception):
    """Keras raises."""

    def __init__(self, rejection: Rejection) -> None:
        self.rejection = rejection


class UnknownModel(Exception):
    """It is not known what Keras builds. The argument says why."""


def without_config(name: str) -> Rejection:
    return Rejection(
        Cause.CONFIG,
        f"Keras will refuse to save `{name}`",
        "it has no get_config, and Keras cannot record the arguments of its __init__ by itself",
        "return them from get_config, or save the weights only",
    )


def unregistered(name: str) -> Rejection:
    return Rejection(
        Cause.FORMAT,
        f"Keras will not find `{name}` to build the model again",
        "the file has only its name, and it is neither registered nor among the custom_objects",
        "pass it in custom_objects, or import a module that registers it as serializable",
    )


def unfit_config(name: str, argument: str, *, missing: bool) -> Rejection:
    if missing:
        reason = f"its saved config lacks the argument `{argument}`"
        remedy = f"return `{argument}` from get_config"
    else:
        reason = f"its saved config has `{argument}`, which __init__ does not take"
        remedy = "accept **kwargs in __init__ and pass them on, and return only arguments"
    return Rejection(Cause.CONFIG, f"Keras cannot create `{name}` again", reason, remedy)


def from_keras_2(what: str) -> Rejection:
    return Rejection(
        Cause.FORMAT,
        "Keras 3 cannot build this Keras 2 model again",
        f"its config has {what}, which Keras 3 does not know",
        "build the model in code and call load_weights, or load it with tf_keras",
    )


def unstorable(name: str, why: str) -> Rejection:
    return Rejection(
        Cause.CONFIG,
        f"Keras will refuse to save `{name}`",
        why,
        "give it a get_config that returns its arguments as plain data, or save the weights only",
    )


def given_twice(name: str, argument: str) -> Rejection:
    return Rejection(
        Cause.CONFIG,
        f"Keras cannot create `{name}` again",
        f"its saved config has `{argument}`, which __init__ passes on beside a value of its own",
        f"make `{argument}` a parameter of __init__, or leave it out of get_config",
    )


def passed_to_base(name: str, argument: str) -> Rejection:
    return Rejection(
        Cause.CONFIG,
        f"Keras cannot create `{name}` again",
        f"its saved config has `{argument}`, which neither __init__ nor the base class takes",
        f"accept `{argument}` in __init__, or take it out of the config in from_config",
    )


def forgotten_argument(name: str, argument: str) -> Rejection:
    return Rejection(
        Cause.CONFIG,
        f"`{name}` will come back with the default of `{argument}`",
        "it was made with another value, which its saved config lacks",
        f"return `{argument}` from get_config",
    )


def altered_attribute(name: str, attribute: str) -> Rejection:
    return Rejection(
        Cause.CONFIG,
        f"`{name}` will come back with another value of `{attribute}`",
        "its call computes with that, and its saved config does not bring the value back",
        "make it an argument of __init__, which get_config returns and from_config passes on",
    )


def left_serialized(name: str, argument: str) -> Rejection:
    return Rejection(
        Cause.CONFIG,
        f"`{name}` will get a dict in place of the layer `{argument}`, and fail to call it",
        "Keras does not deserialize the objects in the config of your own class",
        f"add a from_config that passes `{argument}` through deserialize_keras_object",
    )


def left_as_dict(name: str, argument: str, attribute: str) -> Rejection:
    return Rejection(
        Cause.CONFIG,
        f"Keras cannot create `{name}` again",
        f"its saved config has `{argument}` as a dict, and __init__ reads `.{attribute}` of it",
        f"add a from_config that makes the object again from `{argument}`",
    )


def removed_argument(callee: str, argument: str) -> Rejection:
    return Rejection(
        Cause.FORMAT,
        f"Keras 3 will refuse the argument `{argument}` of {callee}",
        "only Keras 2 takes it",
        f"leave `{argument}` out",
    )


def lost_global(name: str, *, is_keras_3: bool) -> Rejection:
    other = "write a registered layer" if is_keras_3 else f"pass `{name}` in custom_objects"
    return Rejection(
        Cause.CONFIG,
        f"the model's lambda will not find `{name}`",
        "the file holds its code, without the globals of its module",
        f"give it the value through `arguments`, or {other}",
    )


def short_name(name: str) -> Rejection:
    return Rejection(
        Cause.FORMAT,
        f"this release of Keras 3 will not find `{name}`",
        "it cannot read the short name of a loss back from an .h5 file",
        "pass compile=False, save a .keras file, or compile with the full name",
    )
