"""What is printed when a save or the load of a whole model fails, whatever the variables are.

The templates are those of `messages.py`. `{name}` is a class, a function or an argument.
"""

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.restore.errors.kind import ErrorKind, Templates
from tflint_ckpt.restore.errors.messages import NOT_LOADED
from tflint_ckpt.restore.errors.symptoms import Symptom


def _refusal(cause: Cause, summary: str, reason: str, help: str) -> ErrorKind:
    return ErrorKind(Symptom.REFUSED, summary, cause, reason, help, in_code=False)


_UNREGISTERED = _refusal(
    Cause.FORMAT,
    "Keras cannot find {subject}",
    "the file has only its name, and it is neither registered nor among the custom_objects",
    "pass it in custom_objects, or import a module that registers it as serializable; "
    "compile=False spares a loss, a metric or an optimizer",
)
_UNREGISTERED_UNNAMED = _UNREGISTERED._replace(
    summary="Keras cannot find a custom class or function that the file names"
)
FROM_KERAS_2 = _refusal(
    Cause.FORMAT,
    "Keras 3 cannot build this Keras 2 model again",
    "the config names the model's class in a way that only Keras 2 reads",
    "build the model in code and call load_weights, or load it with tf_keras",
)
_LACKS_ARGUMENT = _refusal(
    Cause.CONFIG,
    "a saved config lacks the argument {subject}",
    "Keras creates each object again from what its get_config returned",
    "return that argument from get_config, and save again",
)
REFUSES_ARGUMENT = _refusal(
    Cause.CONFIG,
    "a constructor does not take the saved argument {subject}",
    "get_config returns more than __init__ takes, or another release wrote the file",
    "accept it in __init__, or build the model in code and call load_weights",
)
_REFUSES_CONFIG = _refusal(
    Cause.CONFIG,
    "Keras cannot create {subject} again",
    "its constructor raised when it was given the saved config",
    "make get_config return the arguments of __init__, and deserialize objects in from_config",
)
_NOT_REBUILT = NOT_LOADED._replace(
    symptom=Symptom.REFUSED, summary="Keras cannot create {subject} again", in_code=False
)
_UNSAFE_LAMBDA = _refusal(
    Cause.FORMAT,
    "Keras refuses to load a lambda",
    "the file holds its code, which safe mode does not run",
    "use a registered layer instead, or give load_model safe_mode=False if you trust the file",
)
_LOST_GLOBAL = _refusal(
    Cause.CONFIG,
    "the model's lambda does not find {subject}",
    "the file holds its code, without the globals of its module",
    "give it the value through `arguments`, or write a registered layer",
)
_FAILING_LAMBDA = _refusal(
    Cause.CONFIG,
    "the model's lambda raised when Keras called it to learn its shape",
    "Keras hides the error; stored code has no global names, not even `tf`",
    "give it its values through `arguments`, or write a registered layer",
)
_WEIGHTS_ONLY = _refusal(
    Cause.FORMAT,
    "there is no model to load in this file",
    "it holds weights only, as save_weights and save_weights_only=True write them",
    "build the model and call load_weights, or save the whole model",
)
_NOT_KERAS = _refusal(
    Cause.FORMAT,
    "the loaded object is not a Keras model",
    "a SavedModel that is loaded without Keras has only its variables and traced functions",
    "call it or one of its signatures, or save a .keras file and use load_model",
)
_WEIGHTS_SUFFIX = _refusal(
    Cause.FORMAT,
    "Keras 3 refuses to save weights under this name",
    "the name of a weights file must end in .weights.h5",
    "use that suffix, for saving and for loading",
)
_MODEL_SUFFIX = _refusal(
    Cause.FORMAT,
    "Keras 3 refuses to save a model under this name",
    "it goes by the suffix, and writes a SavedModel only with export()",
    "use the suffix .keras, for saving and for loading",
)
_SAVE_FORMAT = _refusal(
    Cause.FORMAT,
    "Keras refuses this save_format",
    "Keras 3 goes by the suffix alone, and Keras 2 allows only a format that fits the suffix",
    "leave save_format out, and choose the format by the suffix",
)
_SUBCLASSED_HDF5 = _refusal(
    Cause.FORMAT,
    "Keras 2 refuses to save a subclassed model as HDF5",
    "that format holds only functional and Sequential models",
    "use save_weights, or save to a folder",
)
_UNBUILT_SAVE = _refusal(
    Cause.UNBUILT,
    "the model was not built when it was saved",
    "a model creates its weights at its first call",
    "call the model once before saving it",
)
_WITHOUT_CONFIG = _refusal(
    Cause.CONFIG,
    "Keras refuses to save {subject}",
    "it has no get_config, and Keras cannot record its arguments by itself",
    "give it a get_config that returns its arguments as plain data, or save the weights only",
)
_NAME_TWICE = _refusal(
    Cause.FORMAT,
    "two weights have one name in the HDF5 file",
    "an .h5 file stores the weights of a layer under their names",
    "give each weight a name of its own, or save a .keras file",
)
_UNTRACKED = _refusal(
    Cause.UNTRACKED,
    "a saved function uses a variable or a table that is not saved",
    "a SavedModel holds only what the attributes of the saved object lead to",
    "assign it to an attribute of the object that is saved",
)
_NO_VARIABLES = _refusal(
    Cause.NOT_BUILT,
    "the Saver has no variables",
    "it takes those that its graph has when it is made",
    "build the model first, in the same graph, or use tf.train.import_meta_graph",
)
_NO_FILE = ErrorKind(
    Symptom.PATH,
    "there is no readable file at {subject}",
    Cause.PATH,
    "no save wrote it, or it is in another folder or format",
    "check the path from the run's own folder, and that the save or its callback was reached",
)
_NO_PATH = ErrorKind(
    Symptom.PATH,
    "the path to load is None",
    Cause.PATH,
    "tf.train.latest_checkpoint gives None unless a folder has checkpoints in TensorFlow's format",
    "pass the path of the file itself",
)

_PARTS = (
    *("layer", "optimizer", "initializer", "regularizer", "constraint", "decay"),
    *("activation function", "loss function", "metric function"),
)
_MODEL_MEMBERS = ("predict", "fit", "evaluate", "compile", "summary", "layers")

MESSAGES: Templates = {
    FROM_KERAS_2: tuple(
        f"Could not locate class {name}." for name in ("Sequential", "Functional", "Model")
    ),
    _UNREGISTERED: (
        "Could not locate class {name}. Make sure custom classes",
        "Could not locate function {name}. Make sure custom classes",
        "Could not locate class {name}",
        "Could not locate function {name}",
        "Could not deserialize {name} because it is not a KerasSaveable subclass",
        "Cannot deserialize object of type {name}. If",
        "Unknown activation function {module{...}config: {name}, registered_name",
        "Unable to restore custom object of class MeanMetricWrapper{...}name: {name}, dtype",
        "Unable to restore custom object of class {name} (type",
        *(f"ValueError: Unknown {part}: {{name}}" for part in _PARTS),
    ),
    _UNSAFE_LAMBDA: ("Requested the deserialization of a Lambda",),
    _WEIGHTS_ONLY: ("No model found in config file", "No model config found in the file"),
    _NOT_KERAS: tuple(f"_UserObject object has no attribute {name}" for name in _MODEL_MEMBERS),
    _WEIGHTS_SUFFIX: ("must end in .weights.h5",),
    _MODEL_SUFFIX: ("Invalid filepath extension for saving", "provided must end in .keras"),
    _SAVE_FORMAT: (
        "The save_format argument is deprecated in Keras 3. Please remove",
        "save_weights got save_format=",
    ),
    _SUBCLASSED_HDF5: ("Saving the model to HDF5 format requires the model to be a Functional",),
    _UNBUILT_SAVE: ("You are saving a model that has not yet been built. Try",),
    _WITHOUT_CONFIG: (
        "NotImplementedError: Layer {name} was created by passing non-serializable",
        "NotImplementedError: Object {name} was created by passing non-serializable",
        "Layers with arguments in __init__ must override get_config",
        "Learning rate schedule must override get_config",
        "Learning rate schedule {name} must override get_config",
        "Cannot serialize object {name} object at",
        "Not JSON Serializable:, {name} object at",
    ),
    _UNTRACKED: (
        "Tried to export a function which references an untracked resource",
        "Attempted to save a function {...}which references a symbolic Tensor",
    ),
    _NO_VARIABLES: ("ValueError: No variables to save",),
    _NO_FILE: (
        "File not found: filepath={path}. Please ensure",
        "File not found: filepath={path}",
        "OSError: No file or directory found at {path}",
    ),
}

IN_CONTEXT: dict[tuple[str, ...], Templates] = {
    ("from_config", "deserializ"): {
        _LACKS_ARGUMENT: (
            "__init__() missing {...}required positional argument: {name}",
            "__init__() missing {...}required positional arguments: {name}",
        ),
        REFUSES_ARGUMENT: (
            "__init__() got an unexpected keyword argument {name}",
            "Keyword argument not understood:, {name})",
            "Unrecognized keyword arguments passed to {...}: {{name}:",
            "Unrecognized keyword arguments: [{name}",
        ),
    },
    ("load_model", "model_from_json"): {
        _LOST_GLOBAL: (
            "(type Lambda). name {name} is not defined",
            "in lambda{...}NameError: name {name} is not defined",
        ),
        _FAILING_LAMBDA: ("We could not automatically infer the shape of the Lambdas output",),
    },
    ("load_model", "load_weights"): {
        _NO_FILE: ("open file (unable to open file: name = {path}, errno = 2",),
        _NO_PATH: (
            "NoneType object has no attribute endswith",
            "stat: path should be string, bytes, os.PathLike or integer, not NoneType",
        ),
    },
    (".save(", "save_weights", "save_model"): {
        _NAME_TWICE: ("(name already exists)",),
        _UNBUILT_SAVE: ("Weights for model {...}have not yet been created",),
    },
}
"""Messages that other code prints too. They count in a log that has one of these words."""

LAST_RESORT: Templates = {
    _UNREGISTERED_UNNAMED: (
        "Could not locate {...}Make sure custom classes",
        "Please ensure you are using a keras.utils.custom_object_scope",
    ),
    _REFUSES_CONFIG: ("Error when deserializing class {name} using config",),
    # A lambda whose output shape is stored first runs when the loaded model is called.
    _LOST_GLOBAL: ("calling Lambda.call(). name {name} is not defined",),
}

OPENINGS: Templates = {
    _UNREGISTERED: (
        "Cannot deserialize object of type {name}",
        *(f"Unknown {part}: {{name}}" for part in _PARTS),
    ),
    _REFUSES_CONFIG: ("Error when deserializing class {name}",),
    _NOT_REBUILT: ("class {name} could not be deserialized properly",),
    # Keras also prints this sentence as a warning, when it does save.
    _SAVE_FORMAT: ("ValueError: The save_format argument is deprecated in Keras 3",),
    _UNBUILT_SAVE: ("You are saving a model that has not yet been built",),
    _NO_VARIABLES: ("No variables to save",),
    _NO_FILE: ("No file or directory found at {path}",),
}
