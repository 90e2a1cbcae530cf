"""`tf.image`. An image is height, width and channels, with or without a batch in front."""

from tflint_ckpt.core.shape import Dim, Dims, sizes_of
from tflint_ckpt.frameworks.ops.table import OpCall, Ops, Result, Rule, same, scalar
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.libraries.numpy import shapes

models = Ops("tf.image")
op, rule = models.op, models.rule

for _name in """
    adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation flip_left_right
    flip_up_down random_brightness random_contrast random_flip_left_right random_flip_up_down
    random_hue random_saturation rgb_to_yuv yuv_to_rgb rgb_to_yiq yiq_to_rgb
    stateless_random_brightness stateless_random_contrast stateless_random_flip_left_right
    stateless_random_flip_up_down stateless_random_hue stateless_random_saturation
""".split():  # noqa: SIM905
    op(_name, "+image|images _1 _2 _3", same, f"{_name}/" if "flip" in _name else "")
op("rgb_to_hsv", "+images", same, "RGBToHSV")
op("hsv_to_rgb", "+images", same, "HSVToRGB")
op("draw_bounding_boxes", "images boxes", same)
op("convert_image_dtype", "+image dtype saturate", same, "convert_image")
op("encode_jpeg", "image", scalar, None, "string")
op("encode_png", "image compression", scalar, None, "string")
op("total_variation", "+images", lambda c: c.dims("images")[:-3], "total_variation/")
op("psnr", "+a +b max_val", lambda c: c.dims("a")[:-3], "PSNR/", "float32")
op(
    "ssim ssim_multiscale",
    "+img1 +img2 max_val _1 _2 _3 _4",
    lambda c: c.dims("img1")[:-3],
    "",
    "float32",
)


@rule("per_image_standardization", "+image", "per_image_standardization/")
def per_image_standardization(call: OpCall) -> Result:
    # What becomes of other dtypes differs between versions.
    call.dtype = "float32" if call.dtype == "float32" else None
    return call.first.shape


def _with_channels(count: int) -> Rule:
    return lambda call: shapes.replaced(call.dims("images"), -1, Dim(count))


op("rgb_to_grayscale", "+images", _with_channels(1), "rgb_to_grayscale")
op("grayscale_to_rgb", "+images", _with_channels(3), "grayscale_to_rgb")


def _sized(dims: Dims, *size: Dim) -> Dims:
    if len(dims) < 3:
        raise NotKnown
    return (*dims[:-3], *size, dims[-1])


def _resize_batch(call: OpCall) -> Result:
    return _sized(call.dims("images", 4), *call.sizes("size", 2))


_RESIZING = "+images size align_corners"
for _name in ("bilinear", "bicubic", "area"):
    op(f"resize_{_name}", _RESIZING, _resize_batch, None, "float32")
op("resize_nearest_neighbor", _RESIZING, _resize_batch)


@rule("resize_images resize", "+images size method align_corners preserve_aspect_ratio", "resize/")
def resize_images(call: OpCall) -> Result:
    # An image that has the size already keeps its dtype, and so does the nearest neighbour.
    if call.dtype != "float32":
        before, after = sizes_of(call.first.shape), sizes_of(call.sizes("size", 2))
        converts = before is not None and after is not None and before[-3:-1] != after
        call.dtype = "float32" if converts and not call.has("method") else None
    size = shapes.unknown_dims(2) if call.flag("preserve_aspect_ratio") else call.sizes("size", 2)
    return _sized(call.dims("images"), *size)


def _to_target(call: OpCall) -> Result:
    return _sized(call.dims("image"), call.size("target_height"), call.size("target_width"))


_TARGET = "target_height target_width"
op("resize_image_with_crop_or_pad resize_with_crop_or_pad", f"+image {_TARGET}", _to_target, "")
op(
    "resize_image_with_pad resize_with_pad",
    f"+image {_TARGET} method align_corners",
    _to_target,
    "",
    "float32",
)
for _name in ("crop_to_bounding_box", "pad_to_bounding_box"):
    op(_name, f"+image offset_height offset_width {_TARGET}", _to_target, f"{_name}/")


def _any_size(call: OpCall) -> Result:
    return _sized(call.dims("image"), Dim(), Dim())


op("central_crop", "+image central_fraction", _any_size, "central_crop/")
op("rot90", "+image k", _any_size, "rot90/")


@rule("transpose_image transpose", "+image", "transpose/")
def transpose_image(call: OpCall) -> Result:
    return _sized(call.dims("image"), *call.dims("image")[-3:-1][::-1])


@rule(
    "crop_and_resize",
    "+image +boxes box_ind|box_indices crop_size method extrapolation_value",
    None,
    "float32",
)
def crop_and_resize(call: OpCall) -> Result:
    return (call.dims("boxes", 2)[0], *call.sizes("crop_size", 2), call.dims("image", 4)[3])


def _decoded(call: OpCall) -> Result:
    channels = call.size("channels")
    return (Dim(), Dim(), channels if channels.size != 0 else Dim())


op("decode_jpeg", "contents channels _1 _2 _3 _4 _5", _decoded, None, "uint8")
op("decode_and_crop_jpeg", "contents crop_window channels _1 _2 _3 _4 _5", _decoded, None, "uint8")
op("decode_png", "contents channels dtype", _decoded, None, "uint8")
op("decode_bmp", "contents channels", _decoded, None, "uint8")
op(
    "decode_image",
    "contents channels dtype name expand_animations",
    lambda c: (
        _decoded(c) if c.has("expand_animations") and not c.flag("expand_animations") else None
    ),
    "decode_image/",
    "uint8",
)
for _name in ("jpeg", "png", "bmp", "image"):
    models.alias(f"tf.image.decode_{_name}", f"tf.io.decode_{_name}")
