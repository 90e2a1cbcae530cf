"""Layers that prepare or augment images. They take one image or a batch, and have no weights."""

from collections.abc import Callable

from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind

_FILL = "fill_mode interpolation fill_value"
_COLOR = "factor value_range"

_KEEPING_SHAPE = {
    "AugMix": f"{_COLOR} num_chains chain_depth alpha all_ops interpolation",
    "AutoContrast": "value_range",
    "ContrastLimitedAdaptiveHistogramEqualization": "value_range clip_limit tile_grid_size",
    "Equalization": "value_range bins",
    "RandAugment": f"{_COLOR} num_ops interpolation",
    "RandomBrightness": _COLOR,
    "RandomColorDegeneration": _COLOR,
    "RandomColorJitter": """
        value_range brightness_factor contrast_factor saturation_factor hue_factor
    """,
    "RandomContrast": _COLOR,
    "RandomElasticTransform": f"{_COLOR} scale {_FILL}",
    "RandomErasing": f"{_COLOR} scale fill_value",
    "RandomFlip": "mode",
    "RandomGaussianBlur": f"{_COLOR} kernel_size sigma",
    "RandomGrayscale": "factor",
    "RandomHue": _COLOR,
    "RandomInvert": _COLOR,
    "RandomPerspective": f"factor scale {_FILL}",
    "RandomPosterization": _COLOR,
    "RandomRotation": f"factor {_FILL}",
    "RandomSaturation": _COLOR,
    "RandomSharpness": _COLOR,
    "RandomShear": f"x_factor y_factor {_FILL}",
    "RandomTranslation": f"height_factor width_factor {_FILL}",
    "RandomZoom": f"height_factor width_factor {_FILL}",
    "Rescaling": "scale offset",
    "Solarization": "addition_factor threshold_factor value_range",
}


def _resized(signature: str, size: Callable[[LayerCall], tuple[Dim, Dim]]) -> LayerKind:
    def output(call: LayerCall) -> Shape:
        shape, first = call.shape, call.channels_first
        if shape is None or len(shape) < 3 or first is None:
            return None
        return (*shape[:-2], *size(call)) if first else (*shape[:-3], *size(call), shape[-1])

    return LayerKind(f"{signature} seed data_format", output=output, rank=2)


def _requested(call: LayerCall) -> tuple[Dim, Dim]:
    return call.dim("height"), call.dim("width")


KINDS = {
    **{
        name: LayerKind(f"{signature} seed data_format")
        for name, signature in _KEEPING_SHAPE.items()
    },
    "CenterCrop": _resized("height width", _requested),
    "RandomCrop": _resized("height width", _requested),
    "RandomHeight": _resized("factor interpolation", lambda call: (Dim(), call.size(-2))),
    "RandomWidth": _resized("factor interpolation", lambda call: (call.size(-3), Dim())),
    "Resizing": _resized(
        f"height width interpolation crop_to_aspect_ratio pad_to_aspect_ratio {_FILL} antialias",
        _requested,
    ),
}
