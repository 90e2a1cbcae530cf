"""What differs between the releases of TensorFlow and Keras, and the first release that does it."""

from enum import Enum

from tflint_ckpt.core.target import Target, Version, keras_for, tensorflow_for


class Product(Enum):
    TENSORFLOW = "TensorFlow"
    KERAS = "Keras"
    """The package `keras`. The Keras 2 in `tf.keras` has the number of its TensorFlow."""


TF, KERAS = Product.TENSORFLOW, Product.KERAS


class Behaviour(Enum):
    def __init__(self, product: Product, since: Version, description: str) -> None:
        self.product = product
        self.since = since
        self.description = description
        self.order: tuple[Version, Version] = (
            (since, keras_for(Target(since, since)).low)
            if product is TF
            else (tensorflow_for(Target(since, since)).low, since)
        )
        """Puts the behaviours of both products in the order in which they came."""

    def implies(self, other: "Behaviour") -> bool:
        return self.order >= other.order

    NAMES_CELL_KERNELS = TF, (1, 2), "An RNN cell's weights are named `kernel` and `bias`"
    HAS_COMPAT_V1 = TF, (1, 13), "`tf.compat.v1` exists"
    HAS_MOVING_STDDEV = TF, (1, 15), "Batch renormalization keeps `moving_stddev`, and no scalars"
    DROPS_V1_API = TF, (2, 0), "`tf.Session`, `tf.contrib` and their like are gone"
    IS_EAGER = TF, (2, 0), "Execution is eager by default, and checkpoints are object-based"
    TRACKS_TUPLES = TF, (2, 1), "An object-based checkpoint follows all tuples"
    NEEDS_PYTHON_3 = TF, (2, 2), "There is no build for Python 2"

    # Which Keras it is
    KERAS_IS_TF_KERAS = KERAS, (2, 4), "The package `keras` is `tf.keras`, with no other backend"
    IS_KERAS_3 = KERAS, (3, 0), "`keras` and `tf.keras` are Keras 3"

    # Layers and models
    TRACKS_ATTRIBUTES = KERAS, (2, 3), "Any layer owns the layers and variables in its attributes"
    FROZEN_LAYER_KEEPS_FLAGS = TF, (1, 15), "A frozen layer's new weight is known as trainable"
    HAS_NEW_RESNET50 = TF, (1, 15), "`tf.keras.applications` has the later ResNet50"
    DTYPE_IS_FLOATX = TF, (2, 0), "A layer's dtype is `floatx`, and not its first input's"
    GRU_RESETS_AFTER = TF, (2, 0), "A GRU has `reset_after=True` by default"
    CELL_SCOPE_VARIES = TF, (2, 0), "In a graph, a cell's part in a weight's name varies"
    SCOPES_CELLS = TF, (2, 2), "A cell's name comes between the layer's and the weight's"
    OWNS_APPLICATIONS = TF, (2, 2), "The networks are its own, not those of Keras-Applications"
    CONVOLUTIONS_HAVE_GROUPS = TF, (2, 3), "A convolution takes `groups` before `activation`"
    REPEATS_SCOPES = TF, (2, 3), "Layers of one name in two models give their weights one name"
    NAMES_FUNCTIONAL_TWICE = TF, (2, 3), "A functional model is named twice: `functional_1`"
    NAMES_FUNCTIONAL_ONCE = TF, (2, 4), "A functional model is named once again: `model`"
    DIGITS_STAY_IN_WORDS = TF, (2, 7), "An automatic name is `conv_lstm2d`, not `conv_lst_m2d`"
    MODELS_STATE_SHAPES = KERAS, (3, 4), "A model of connected layers has `compute_output_shape`"
    TAKES_INNER_INPUT = KERAS, (3, 5), "A `Sequential` has the input of a model that comes first"
    CELLS_HAVE_FIXED_NAMES = TF, (2, 13), "A recurrent layer's own cell is not numbered"

    # Training
    RENAMES_ACC = KERAS, (2, 3), "Standalone Keras also logs `accuracy` as such"
    LOGS_METRICS_AS_SPELLED = TF, (2, 0), "`accuracy` is logged as such, and not as `acc`"
    SAVES_WITHOUT_METRIC = KERAS, (3, 10), "`save_best_only` saves without its metric"

    SORTS_NORM_AXES = KERAS, (3, 14), "A layer norm sorts its axes"
    # Optimizers
    HAS_NEW_OPTIMIZERS = TF, (2, 11), "The rewritten optimizers are the default"
    HIDES_ITERATIONS = KERAS, (3, 5), "An optimizer's counter is `_iterations`"
    NADAM_PRODUCT_IS_LAST = KERAS, (3, 10), "Nadam's scalar comes after its slots"

    # Saving
    NEEDS_GET_CONFIG = TF, (1, 15), "A layer with arguments of its own needs `get_config`"
    DEFAULTS_TO_SAVED_MODEL = TF, (2, 0), "`model.save` writes a SavedModel by default"
    CALLBACK_SAVES_SUBCLASSES = TF, (2, 5), "`ModelCheckpoint` saves a subclassed model whole"
    TRACKS_LOOKUP_TABLES = TF, (2, 6), "The lookup layers are in `layers`, as they are modelled"
    SAVES_TOP_LEVEL_WEIGHTS = TF, (2, 7), "An `.h5` file holds the model's own weights"
    RECORDS_ARGUMENTS = TF, (2, 11), "A layer's plain arguments are its config by default"
    HAS_WEIGHTS_H5 = TF, (2, 12), "A `.weights.h5` file is laid out by path"
    HAS_KERAS_ARCHIVE = TF, (2, 13), "A `.keras` file is an archive, and no plain `.h5` file"
    SKIPS_REPEATED_MEMBERS = TF, (2, 14), "Keras 2 gives no number to a member that it has saved"
    SAVES_UNDER_LAYERS = TF, (2, 15), "A file by path has a graph's layers under `layers`"
    CALLBACK_TAKES_H5 = KERAS, (3, 8), "`ModelCheckpoint` takes a name in `.h5` once again"
    SAVES_NESTED_LISTS = KERAS, (3, 15), "A file by path holds the layers in nested containers"
    SKIPS_SETS = KERAS, (3, 15), "A file by path passes over the layers in a set"
    REFUSES_UNBUILT_SAVE = KERAS, (3, 7), "A partly built model is refused"
    MODEL_NEEDS_GET_CONFIG = KERAS, (3, 12), "A model with required arguments needs `get_config`"
    GRAPH_DROPS_KEYWORDS = KERAS, (3, 7), "A functional model ignores arguments such as `dtype`"
    SEES_KEYWORD_CONSTRUCTORS = KERAS, (3, 15), "A subclass with only keywords stores no graph"

    # Loading
    CHECKPOINT_TAKES_PATHS = TF, (2, 10), "`tf.train.Checkpoint` takes a `pathlib.Path`"
    CHECKS_OWN_BUILD = TF, (1, 15), "An unbuilt model with a `build` of its own refuses to load"
    REFUSES_UNBUILT_LOAD = TF, (2, 3), "Any unbuilt model refuses to load an `.h5` file"
    LOADS_FROM_FOLDER = TF, (2, 5), "`load_weights` reads a SavedModel"
    LOADS_WITHOUT_METRICS = TF, (2, 5), "A load by order leaves out the model's metrics"
    SKIP_MISMATCH_IS_FIRST = TF, (2, 12), "`load_weights` takes `skip_mismatch` before `by_name`"
    LOADS_BY_NAME = KERAS, (3, 8), "`by_name` works on an `.h5` file once again"
    H5_HAS_SAFE_MODE = KERAS, (3, 11), "`safe_mode` applies to `.h5` files"
    REFUSES_UNBUILT_LAYERS = KERAS, (3, 12), "`load_model` passes over no unbuilt layer"
    LAMBDA_SEES_TF = TF, (2, 6), "The stored code of a `Lambda` finds `tf` among Keras's globals"
    IMPORTS_NO_MODULES = KERAS, (3, 9), "`load_model` imports no module of the program"
    READS_SHORT_NAMES = KERAS, (3, 16), "`load_model` finds a loss such as `mse` in an `.h5` file"
    TELLS_TENSORFLOW_APART = KERAS, (3, 16), "`load_model` does not take `tf.nn.relu` for its own"
