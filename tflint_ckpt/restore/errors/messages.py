"""What TensorFlow and Keras print when a restore fails, across their versions.

In a template, `{wanted}` is the program's side and `{saved}` the file's. `{...}` skips some text.
A field that ends a template has no certain end; see `LogText.readings`.
"""

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.restore.errors.kind import ErrorKind, Templates
from tflint_ckpt.restore.errors.symptoms import Symptom

ABSENT = ErrorKind(Symptom.MISSING, "the checkpoint has no {subject}")
RESHAPED = ErrorKind(
    Symptom.SHAPE, "{subject} is {wanted} in the code and {saved} in the checkpoint"
)
RETYPED = ErrorKind(
    Symptom.DTYPE,
    "{subject} is {wanted} in the code and {saved} in the checkpoint",
    Cause.DTYPE,
    "the two sides create it with different dtypes",
    "create it with the dtype that it was saved with; a restore never converts",
)
UNINITIALIZED = ErrorKind(
    Symptom.MISSING,
    "{subject} was read before it had a value",
    reason="neither a restore nor an initializer reached it in this session",
    help="create it before the Saver, or initialize it before restoring the rest",
)
NAME_BASED = ErrorKind(
    Symptom.MISSING,
    "the checkpoint has no object graph",
    reason="tf.train.Saver wrote it, and the program reads it as an object-based checkpoint",
    help="a Saver's error comes first in the same log, if there is one; include that part",
    in_code=False,
)
UNCLAIMED = ErrorKind(
    Symptom.MISSING,
    "nothing in the program took {subject} from the checkpoint",
    reason="objects are matched by the attributes that lead to them, and only once they are built",
    help="use the attribute names and Checkpoint keywords that saved it, and build the model "
    "before asserting; where optimizer state is left behind on purpose, call expect_partial()",
    in_code=False,
)
UNBOUND = ErrorKind(
    Symptom.MISSING,
    "the checkpoint has no value for {subject}",
    reason="objects are matched by the attributes that lead to them, and no saved path leads here",
    help="use the attribute names and Checkpoint keywords that saved it, and save only after "
    "the model is built",
)
LAYER_COUNT = ErrorKind(
    Symptom.MISSING,
    "the model has {wanted} layers with weights, and the file has {saved}",
    reason="HDF5 weights are loaded in order, where a nested model counts as one layer and an "
    "unbuilt model has none",
    help="build the model first, with the layers and the nesting that it was saved with",
)
WEIGHT_COUNT = ErrorKind(
    Symptom.MISSING,
    "{subject} has {wanted} variables, and the file has {saved} for it",
    reason="the layer has other arguments, such as use_bias, or the file holds it under another "
    "attribute or position, or one side was not built",
    help="build the model before saving and before loading, with the same layers and arguments",
)
_UNBUILT = ErrorKind(
    Symptom.REFUSED,
    "{subject} was not built when its weights were loaded",
    Cause.UNBUILT,
    "a layer has no variables until it is built",
    "call the model on a batch before loading, and build sublayers in their parent's build()",
)
NOT_LOADED = ErrorKind(
    Symptom.MISSING,
    "{subject} could not be loaded",
    reason="the reason is in the rest of the message, which this log lacks",
    help="give the whole log",
)
_OTHER_COUNT = NOT_LOADED._replace(summary="the file has other layers or weights than the model")
_OTHER_SHAPE = NOT_LOADED._replace(
    symptom=Symptom.SHAPE, summary="a variable has another shape in the checkpoint", in_code=False
)
_OTHER_OPTIMIZER = ErrorKind(
    Symptom.REFUSED,
    "the checkpoint holds the state of a legacy optimizer",
    Cause.OPTIMIZER_STATE,
    "Keras 2.11 replaced the optimizers, and the new ones store their state under other keys",
    "use the class in tf.keras.optimizers.legacy, or leave the optimizer out of the restore",
)
_NOT_A_TABLE = ErrorKind(
    Symptom.PATH,
    "{subject} is not a checkpoint prefix",
    Cause.PATH,
    "TensorFlow read it as a single-file checkpoint, since there is no .index beside it",
    "pass the prefix, such as model.ckpt-100; `tflint-ckpt variables PATH` says what a file is",
)
INDEX_AS_PREFIX = ErrorKind(
    Symptom.PATH,
    "{subject}.index is not a checkpoint prefix",
    Cause.PATH,
    "TensorFlow read the index as a single-file checkpoint, in which it then finds no key",
    "pass the same path without .index",
)
_NOT_THERE = ErrorKind(
    Symptom.PATH,
    "there is no checkpoint at {subject}",
    Cause.PATH,
    "a restore needs the exact prefix, with any step suffix, from the run's own folder",
    "pass the path of the .index file without that ending, or use tf.train.latest_checkpoint",
)
_NO_STATE = ErrorKind(
    Symptom.PATH,
    "no latest checkpoint was found",
    Cause.PATH,
    "the folder has no `checkpoint` file, or that file names a path that no longer exists",
    "pass the folder that training wrote to, or the prefix itself",
)
OTHER_FORMAT = ErrorKind(
    Symptom.PATH,
    "{subject} is not in a format that this loader reads",
    Cause.FORMAT,
    "the loader picks a format by the file's ending, and Keras 3 reads no TensorFlow checkpoint",
    "`tflint-ckpt variables PATH` says what the file is; load it with the API that wrote it",
)

MESSAGES: Templates = {
    NAME_BASED: ("Key _CHECKPOINTABLE_OBJECT_GRAPH not found in checkpoint",),
    INDEX_AS_PREFIX: (
        "Restoring parameters from {path}.index",
        "Tensor name {...}not found in checkpoint files {path}.index",
    ),
    ABSENT: (
        "Key {key} not found in checkpoint",
        "Tensor name {key} not found in checkpoint",
        "Tensor {key} is not found in",
        "Tensor {key} ({...}) is not found in",
        "Checkpoint is missing variable [{key}]",
        "Variable {key} missing in checkpoint",
        "Variable [{key}] is not available in checkpoint",
    ),
    RESHAPED: (
        "lhs shape= {wanted} rhs shape= {saved}{...}loc:@{key}]",
        "lhs shape= {wanted} rhs shape= {saved}",
        "Shape of variable {key} ({wanted}) doesn't match with shape of tensor {...}({saved}) from",
        "tensor_name = {key}; shape in shape_and_slice spec {wanted} does not match the shape "
        "stored in checkpoint: {saved}",
        "must be unchanged for {key} lh_shape: [{saved}], rh_shape: [{wanted}]",
        "Trying to assign to variable with tensor with wrong shape. Expected {wanted} got {saved}",
        "Received incompatible tensor with shape {saved} when attempting to restore variable with "
        "shape {wanted} and name {key}",
        "Cannot assign value to variable {key}: Shape mismatch. The variable shape {wanted}, and "
        "the assigned value shape {saved}",
        "Cannot assign to variable {key} due to variable shape {wanted} and value shape {saved}",
        "Tensor's shape {saved} is not compatible with supplied shape {wanted}",
        "the initial value's shape ({saved}) is not compatible with the explicitly supplied shape "
        "argument ({wanted})",
        "for Assign{...}with input shapes: {wanted}, {saved}",
        "(named {layer}), weight tf.Variable {key} shape={...}has shape {wanted}, but the saved "
        "weight has shape {saved}",
        "has shape {wanted}, but the saved weight has shape {saved}",
        "(named {layer}) for weight {key}. Weight expects shape {wanted}. Received saved weight "
        "with shape {saved}",
        "Weight expects shape {wanted}. Received saved weight with shape {saved}",
        "Layer weight shape {wanted} not compatible with provided weight shape {saved}",
        "Layer {layer} weight shape {wanted} is not compatible with provided weight shape {saved}",
        "variable.shape={wanted}, Received: value.shape={saved}. Target variable{...}path={key}",
        "variable.shape={wanted}, Received: value.shape={saved}",
    ),
    RETYPED: (
        "tensor_name = {key}; expected dtype {wanted} does not equal original dtype {saved}",
        "tensor_name = {key}; expected dtype {wanted} does not equal restored dtype {saved}",
        "restore a tensor of type {wanted}, got a tensor of type {saved} instead: "
        "tensor_name = {key}",
    ),
    UNINITIALIZED: (
        "Attempting to use uninitialized value {key}",
        "Error while reading resource variable {key} from Container",
        "Could not find variable {key}. This could mean",
    ),
    UNCLAIMED: (
        "Unresolved object in checkpoint: (root).{key}",
        "Unresolved object in checkpoint (root).{key}",
        "could not be found in the restored object: (root).{key}",
    ),
    UNBOUND: (
        "were not bound to checkpointed values{...}tf.Variable {key} shape=",
        "were not bound to checkpointed values",
        "Nothing except the root object matched{...}tf.Variable {key} shape=",
        "Nothing except the root object matched",
        "did not contain values for all variables. The following variables were missing",
    ),
    LAYER_COUNT: (
        "weight file containing {saved} layers into a model with {wanted} layers",
        "Model expected {wanted} layers, found {saved} saved layers",
    ),
    WEIGHT_COUNT: (
        "However the new layer {layer} expects {wanted} weights, but the saved weights have "
        "{saved} elements",
        "(named {layer}) expects {wanted} weight(s), but the saved weights have {saved} element",
        "(named {layer} in the current model{...}Layer expects {wanted} weight(s). "
        "Received {saved} saved",
        "(named {layer}). Layer expects {wanted} weight(s). Received {saved} saved",
        "Model expects {wanted} top-level weight(s). Received {saved} saved",
        "Layer {layer} expected {wanted} variables, but received {saved} variables",
        "on layer {layer} with a weight list of length {saved}, but the layer was expecting "
        "{wanted} weights",
    ),
    _UNBUILT: (
        "Layer {layer} was never built",
        "into a subclassed Model which has not created its variables yet",
        "You are loading weights into a model that has not yet been built",
    ),
    _OTHER_OPTIMIZER: ("restore a checkpoint from a legacy Keras optimizer",),
    _NOT_A_TABLE: (
        "Unable to open table file {path}: Data loss",
        "Unable to open table file {path}: DATA_LOSS",
        "Unable to open table file {path}: Failed precondition",
        "Unable to open table file {path}: FAILED_PRECONDITION",
        "Unable to open table file {path}: Unknown",
    ),
    _NOT_THERE: (
        "Failed to find any matching files for {path}",
        "The passed save_path is not a valid checkpoint: {path}",
        "Restore called with invalid save path: {path}",
        "SavedModel file does not exist at: {path}",
    ),
    _NO_STATE: (
        "Can't load save_path when it is None",
        "Couldn't find checkpoint file or checkpoints in given directory",
        "Could not find trained model in model_dir",
        "NoneType object has no attribute model_checkpoint_path",
    ),
    OTHER_FORMAT: (
        "File format not supported: filepath={path}. Keras 3",
        "File format not supported: filepath={path}",
    ),
}
"""Where two templates start at the same place in a log, the earlier one counts."""

LAST_RESORT: Templates = {
    RESHAPED: ("Shapes {wanted} and {saved} are incompatible",),
    NOT_LOADED: ("could not be loaded. Example error message for object {...}name={layer},",),
    _NOT_A_TABLE: ("bad magic number): perhaps your file", "not an sstable"),
    _NOT_THERE: ("NotFoundError: {path}; No such file or directory",),
    OTHER_FORMAT: ("file signature not found",),
}
"""Vaguer messages, which count only in a log that has none of the others."""

OPENINGS: Templates = {
    NOT_LOADED: ("objects could not be loaded", "Restoring from checkpoint failed"),
    _OTHER_COUNT: ("Layer count mismatch when loading weights", "Weight count mismatch for"),
    _OTHER_SHAPE: (
        "Assign requires shapes of both tensors to match",
        "the shape of the target value in variable.assign(value) must match",
        "Cannot assign value to variable {...}: Shape mismatch",
        "Shape mismatch in layer",
    ),
    UNINITIALIZED: ("Could not find variable {key}", "Error while reading resource variable {key}"),
    _NOT_A_TABLE: ("Unable to open table file {path}",),
}
"""Messages that are cut short. They count last, and only without a traceback, which says more."""
