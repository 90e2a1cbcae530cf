"""Keras 2 takes a `None` in an `EinsumDense`'s `output_shape` from its input. Keras 3 does not."""

import re
from collections.abc import Sequence

from tflint_ckpt.repair.remap.whole.entries import Json

_NEED_SIZES = ("Flatten", "Permute", "Reshape")


def with_sizes(config: Json, entry: Json) -> Json:
    """With the sizes that the layer was built for, where the file has them."""
    given = (entry.get("build_config") or {}).get("input_shape") or entry.get("build_input_shape")
    letters = re.fullmatch(r"(\w+),\w+->\w(\w+)", str(config.get("equation")))
    shape = config.get("output_shape")
    if not (letters and isinstance(given, list) and isinstance(shape, list)):
        return config
    sizes = dict(zip(letters[1], given, strict=False))
    filled = [size or sizes.get(letter) for letter, size in zip(letters[2], shape, strict=False)]
    return config | {"output_shape": filled}


def unsized(layers: Sequence[Json]) -> list[str]:
    """A line for each whose open size a later layer may need to build its weights."""
    return [
        f"{entry['config'].get('name')} (EinsumDense): Keras 3 needs every size of its output_shape"
        for index, entry in enumerate(layers)
        if entry["class_name"] == "EinsumDense"
        and isinstance(shape := entry["config"].get("output_shape"), list)
        and None in shape
        and any(each["class_name"] in _NEED_SIZES for each in layers[index:])
    ]
