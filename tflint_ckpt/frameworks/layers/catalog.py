"""The kinds of layers by the name of their class, which tf.layers and Keras have in common."""

from tflint_ckpt.frameworks.layers import einsum, elementwise, images, linear, weightless
from tflint_ckpt.frameworks.layers.kind import LayerKind

KINDS: dict[str, LayerKind] = {
    "Dense": linear.DENSE,
    "Embedding": linear.EMBEDDING,
    "BatchNormalization": elementwise.BATCH_NORM,
    "LayerNormalization": elementwise.LAYER_NORM,
    "GroupNormalization": elementwise.GROUP_NORM,
    "RMSNormalization": elementwise.RMS_NORM,
    "Normalization": elementwise.NORMALIZATION,
    "TernaryDense": linear.TERNARY_DENSE,
    "EinsumDense": einsum.EINSUM_DENSE,
    "ReversibleEmbedding": linear.REVERSIBLE_EMBEDDING,
    **images.KINDS,
    "PReLU": elementwise.PRELU,
    "Flatten": weightless.FLATTEN,
    "Reshape": weightless.RESHAPE,
    "Permute": weightless.PERMUTE,
    "RepeatVector": weightless.REPEAT_VECTOR,
    "Concatenate": weightless.CONCATENATE,
    "Dot": weightless.DOT,
    **dict.fromkeys(
        ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum"), weightless.MERGE
    ),
    **dict.fromkeys(("Dropout", "AlphaDropout", "GaussianDropout"), weightless.DROPOUT),
    "Activation": LayerKind("activation"),
    "ActivityRegularization": LayerKind("l1 l2"),
    "ELU": LayerKind("alpha"),
    "GaussianNoise": LayerKind("stddev seed"),
    "Identity": LayerKind(),
    "LeakyReLU": LayerKind("alpha negative_slope"),
    "Masking": LayerKind("mask_value"),
    "ReLU": LayerKind("max_value negative_slope threshold"),
    "Softmax": LayerKind("axis"),
    "ThresholdedReLU": LayerKind("theta"),
    "UnitNormalization": LayerKind("axis"),
}
for _rank in (1, 2, 3):
    KINDS |= {
        f"Conv{_rank}D": linear.convolution(_rank),
        f"Conv{_rank}DTranspose": linear.transposed_convolution(_rank),
        f"MaxPooling{_rank}D": weightless.pooling(_rank),
        f"AveragePooling{_rank}D": weightless.pooling(_rank),
        f"GlobalMaxPooling{_rank}D": weightless.global_pooling(_rank),
        f"GlobalAveragePooling{_rank}D": weightless.global_pooling(_rank),
        f"AdaptiveMaxPooling{_rank}D": weightless.adaptive_pooling(_rank),
        f"AdaptiveAveragePooling{_rank}D": weightless.adaptive_pooling(_rank),
        f"UpSampling{_rank}D": weightless.upsampling(_rank),
        f"ZeroPadding{_rank}D": weightless.zero_padding(_rank),
        f"Cropping{_rank}D": weightless.cropping(_rank),
        f"SpatialDropout{_rank}D": LayerKind("rate data_format seed"),
    }
for _rank in (1, 2):
    KINDS[f"SeparableConv{_rank}D"] = linear.separable_convolution(_rank)
    KINDS[f"DepthwiseConv{_rank}D"] = linear.depthwise_convolution(_rank)
    KINDS[f"LocallyConnected{_rank}D"] = linear.locally_connected(_rank)


def spellings(name: str) -> tuple[str, ...]:
    """A class's name and its aliases."""
    long = name if "Depthwise" in name else name.replace("Conv", "Convolution")
    short = name.replace("AveragePooling", "AvgPool").replace("Pooling", "Pool")
    return tuple(dict.fromkeys((name, long, short)))
