"""The libraries' classes, and the names that they give themselves."""

import re
from functools import cache

MODELS = frozenset({"Sequential", "Functional", "Model"})

_WITH_WEIGHTS = """
    AdditiveAttention Attention BatchNormalization Bidirectional Conv? Conv?Transpose ConvLSTM?
    ConvLSTM?Cell ConvLSTMCell CuDNNGRU CuDNNLSTM Dense DepthwiseConv? EinsumDense Embedding GRU
    GRUCell GroupNormalization GroupedQueryAttention IntegerLookup LSTM LSTMCell LayerNormalization
    LocallyConnected? MultiHeadAttention Normalization PReLU RMSNormalization RNN SeparableConv?
    SimpleRNN SimpleRNNCell SpectralNormalization StackedRNNCells StringLookup
    SyncBatchNormalization TextVectorization TimeDistributed BasicLSTMCell BasicRNNCell
"""
_WEIGHTLESS = """
    Activation ActivityRegularization Add AddLoss AddMetric AlphaDropout Average AveragePooling?
    CategoryEncoding CenterCrop Concatenate Cropping? Discretization Dot Dropout ELU Flatten
    GaussianDropout GaussianNoise GlobalAveragePooling? GlobalMaxPooling? HashedCrossing Hashing
    Identity InputLayer Lambda LeakyReLU Masking MaxPooling? Maximum Minimum Multiply Permute
    RandomBrightness RandomContrast RandomCrop RandomFlip RandomHeight RandomRotation
    RandomTranslation RandomWidth RandomZoom ReLU RepeatVector Rescaling Reshape Resizing
    SlicingOpLambda Softmax SpatialDropout? Subtract TFOpLambda TensorFlowOpLayer ThresholdedReLU
    UnitNormalization UpSampling? ZeroPadding?
"""


def _in_each_rank(table: str) -> frozenset[str]:
    return frozenset(kind.replace("?", f"{rank}D") for kind in table.split() for rank in (1, 2, 3))


WEIGHTLESS = _in_each_rank(_WEIGHTLESS)
LIBRARY = MODELS | WEIGHTLESS | _in_each_rank(_WITH_WEIGHTS)

KERAS_1 = {"Convolution1D": "Conv1D", "Convolution2D": "Conv2D", "Convolution3D": "Conv3D"}

# A `?` stands for the rank of the kernel.
_OTHER_STEMS = {
    "input": "InputLayer",
    "model": "Functional",
    "batchnormalization": "BatchNormalization",
    "fully_connected": "Dense",
    "Conv": "Conv?",
    "Conv2d_transpose": "Conv2DTranspose",
    "Conv3d_transpose": "Conv3DTranspose",
    "SeparableConv2d": "SeparableConv2D",
    "BatchNorm": "BatchNormalization",
    "LayerNorm": "LayerNormalization",
    "GroupNorm": "GroupNormalization",
    "EmbedSequence": "Embedding",
} | {old.lower(): new for old, new in KERAS_1.items()}


def split_number(name: str) -> tuple[str, int]:
    """A name without the number that the libraries add to repeat it, and that number or 0."""
    found = re.fullmatch(r"(.+)_([1-9][0-9]{0,8})", name)
    return (found[1], int(found[2])) if found else (name, 0)


def snake_case(kind: str, word: str = "[a-z]") -> str:
    parted = re.sub(rf"(.)([A-Z]{word}+)", r"\1_\2", kind)
    return re.sub("([a-z])([A-Z])", r"\1_\2", parted).lower()


def stems_of(kind: str) -> set[str]:
    """A class's automatic names. Old releases take a digit for part of a word: `conv_lst_m2d`."""
    stems = {snake_case(kind), snake_case(kind, "[a-z0-9]")}
    others = {stem for stem, other in _OTHER_STEMS.items() if kind in _in_each_rank(other)}
    # A private class would otherwise start a scope with an underscore.
    return stems | others | {f"private{stem}" for stem in stems if stem.startswith("_")}


@cache
def kinds_by_stem() -> dict[str, str]:
    return {stem: kind for kind in sorted(LIBRARY) for stem in stems_of(kind)} | _OTHER_STEMS
