"""What differs between the releases of TensorFlow and Keras, and the first release that does it."""

from enum import Enum

from tflint_ckpt.core.target import Version


class Product(Enum):
    TENSORFLOW = "TensorFlow"
    KERAS = "Keras"
    """A release of it goes by the number of the first TensorFlow that is sure to install it."""


TF, KERAS = Product.TENSORFLOW, Product.KERAS


class Behaviour(Enum):
    def __init__(self, product: Product, since: Version, description: str) -> None:
        self.product = product
        self.since = since
        self.description = description

    def implies(self, other: "Behaviour") -> bool:
        return self.since >= other.since

    NAMES_CELL_KERNELS = TF, (1, 2), "An RNN cell's weights are named `kernel` and `bias`"
    HAS_COMPAT_V1 = TF, (1, 13), "`tf.compat.v1` exists"
    HAS_MOVING_STDDEV = TF, (1, 15), "Batch renormalization keeps `moving_stddev`, and no scalars"
    DROPS_V1_API = TF, (2, 0), "`tf.Session`, `tf.contrib` and their like are gone"
    IS_EAGER = TF, (2, 0), "Execution is eager by default, and checkpoints are object-based"
    TRACKS_TUPLES = TF, (2, 1), "An object-based checkpoint follows all tuples"
    NEEDS_PYTHON_3 = TF, (2, 2), "There is no build for Python 2"

    # Which Keras it is
    KERAS_IS_TF_KERAS = KERAS, (2, 2), "The package `keras` is `tf.keras`, with no other backend"
    IS_KERAS_3 = KERAS, (2, 16), "`keras` and `tf.keras` are Keras 3"

    # Layers and models
    FROZEN_LAYER_KEEPS_FLAGS = KERAS, (1, 15), "A frozen layer's new weight is known as trainable"
    HAS_NEW_RESNET50 = KERAS, (1, 15), "`tf.keras.applications` has the later ResNet50"
    DTYPE_IS_FLOATX = KERAS, (2, 0), "A layer's dtype is `floatx`, and not its first input's"
    GRU_RESETS_AFTER = KERAS, (2, 0), "A GRU has `reset_after=True` by default"
    CELL_SCOPE_VARIES = KERAS, (2, 0), "In a graph, a cell's part in a weight's name varies"
    SCOPES_CELLS = KERAS, (2, 2), "A cell's name comes between the layer's and the weight's"
    OWNS_APPLICATIONS = KERAS, (2, 2), "The networks are its own, not those of Keras-Applications"
    CONVOLUTIONS_HAVE_GROUPS = KERAS, (2, 3), "A convolution takes `groups` before `activation`"
    NAMES_FUNCTIONAL_TWICE = KERAS, (2, 3), "A functional model is named twice: `functional_1`"
    NAMES_FUNCTIONAL_ONCE = KERAS, (2, 4), "A functional model is named once again: `model`"
    DIGITS_STAY_IN_WORDS = KERAS, (2, 7), "An automatic name is `conv_lstm2d`, not `conv_lst_m2d`"
    CELLS_HAVE_FIXED_NAMES = KERAS, (2, 13), "A recurrent layer's own cell is not numbered"

    # Training
    LOGS_METRICS_AS_SPELLED = KERAS, (2, 0), "`accuracy` is logged as such, and not as `acc`"
    SAVES_WITHOUT_METRIC = KERAS, (2, 20), "`save_best_only` saves without its metric (Keras 3.10)"

    # Optimizers
    HAS_NEW_OPTIMIZERS = KERAS, (2, 11), "The rewritten optimizers are the default"
    HIDES_ITERATIONS = KERAS, (2, 18), "An optimizer's counter is `_iterations` (Keras 3.5)"
    NADAM_PRODUCT_IS_LAST = KERAS, (2, 20), "Nadam's scalar comes after its slots (Keras 3.10)"

    # Saving
    NEEDS_GET_CONFIG = KERAS, (1, 15), "A layer with arguments of its own needs `get_config`"
    DEFAULTS_TO_SAVED_MODEL = KERAS, (2, 0), "`model.save` writes a SavedModel by default"
    CALLBACK_SAVES_SUBCLASSES = KERAS, (2, 5), "`ModelCheckpoint` saves a subclassed model whole"
    TRACKS_LOOKUP_TABLES = KERAS, (2, 6), "A lookup layer's table has the path that is modelled"
    SAVES_TOP_LEVEL_WEIGHTS = KERAS, (2, 7), "An `.h5` file holds the model's own weights"
    RECORDS_ARGUMENTS = KERAS, (2, 11), "A layer's plain arguments are its config by default"
    HAS_WEIGHTS_H5 = KERAS, (2, 12), "A `.weights.h5` file is laid out by path"
    HAS_KERAS_ARCHIVE = KERAS, (2, 13), "A `.keras` file is an archive, and no plain `.h5` file"
    SKIPS_REPEATED_MEMBERS = KERAS, (2, 14), "Keras 2 gives no number to a member that it has saved"
    SAVES_UNDER_LAYERS = KERAS, (2, 15), "A file by path has a graph's layers under `layers`"
    REFUSES_UNBUILT_SAVE = KERAS, (2, 20), "A partly built model is refused (Keras 3.7)"
    MODEL_NEEDS_GET_CONFIG = KERAS, (2, 21), "A model with required arguments needs `get_config`"

    # Loading
    CHECKS_OWN_BUILD = KERAS, (1, 15), "An unbuilt model with a `build` of its own refuses to load"
    REFUSES_UNBUILT_LOAD = KERAS, (2, 3), "Any unbuilt model refuses to load an `.h5` file"
    LOADS_WITHOUT_METRICS = KERAS, (2, 5), "A load by order leaves out the model's metrics"
    SKIP_MISMATCH_IS_FIRST = KERAS, (2, 12), "`load_weights` takes `skip_mismatch` before `by_name`"
    H5_HAS_SAFE_MODE = KERAS, (2, 21), "`safe_mode` applies to `.h5` files"
    REFUSES_UNBUILT_LAYERS = KERAS, (2, 22), "`load_model` passes over no unbuilt layer"
