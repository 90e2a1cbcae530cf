"""Record what real Keras builds for some calls into `keras.applications`.

    python -m recordings.record_networks

Run it in `tests/` with TensorFlow 2.15, and again with the newest release. Unlike the script that
makes the tables, it uses real layers. Pretrained weights are neither downloaded nor loaded.
"""

import hashlib
import json
import sys
from pathlib import Path
from unittest import mock

HERE = Path(__file__).resolve().parent

CALLS = [
    "VGG16(include_top=False, input_shape=(50, 70, 3), pooling='max')",
    "vgg19.VGG19(True, None, None, (32, 32, 1), classes=7)",
    "ResNet50()",
    "resnet_v2.ResNet50V2(weights=None, include_top=False, input_tensor=Input((65, 65, 4)))",
    "InceptionV3(include_top=False, pooling='avg')",
    "InceptionResNetV2(include_top=False, input_shape=(80, 99, 3))",
    "Xception(weights=None, classes=3, input_shape=(71, 71, 3))",
    "DenseNet121(include_top=False, input_shape=(64, 64, 3))",
    "MobileNet(alpha=0.25, weights=None, classes=5, input_shape=(100, 100, 3))",
    "MobileNet((100, 100, 3), 0.5, include_top=False)",
    "MobileNetV2((96, 96, 3), alpha=0.35, include_top=False)",
    "MobileNetV2(weights=None, include_top=False, input_tensor=Rescaling(2.0)(Input((97, 98, 3))))",
    "MobileNetV3Small(alpha=0.75, weights=None, classes=4, dropout_rate=0.5)",
    "MobileNetV3Large((65, 65, 3), minimalistic=True, include_top=False, pooling='avg')",
    "NASNetMobile(weights=None, include_top=False, input_shape=(33, 64, 3))",
    "EfficientNetB0(include_top=False, input_shape=(75, 75, 3))",
    "EfficientNetB1(weights=None, classes=2, input_shape=(40, 40, 1))",
    "EfficientNetV2B0(weights=None, include_top=False, input_shape=(48, 48, 1))",
    "EfficientNetV2B0(include_top=False, include_preprocessing=False)",
    "ConvNeXtTiny(weights=None, include_top=False, pooling='avg')",
]
CALLS_BY_VERSION = {
    "2.15": [
        *CALLS,
        "RegNetY002(model_name='small', weights=None, classes=9)",
        "ResNetRS50(include_top=False, input_shape=(64, 64, 3))",
    ],
    "newest": [*CALLS, "ConvNeXtTiny(weights=None, classes=2, name='mine')"],
}


def program(call):
    return f"""\
import tensorflow as tf
Input, Rescaling = tf.keras.Input, tf.keras.layers.Rescaling
model = tf.keras.applications.{call}
layers = [
    (
        "" if type(layer).__name__ == "TFOpLambda" else layer.name,
        [list(weight.shape) for weight in layer.weights],
    )
    for layer in model.layers
]
result = model.name, list(model.output.shape), len(model.trainable_weights), layers
"""


def summary(result):
    """The layers of one network would fill pages, so a digest stands for them."""
    *outline, layers = result
    return [*outline, len(layers), hashlib.sha256(json.dumps(layers).encode()).hexdigest()[:16]]


def recording(version):
    return HERE / f"networks.{version}.json"


def build(call):
    import tensorflow as tf

    tf.keras.backend.clear_session()
    names = {}
    exec(program(call), names)
    return names["result"]


def main():
    import tensorflow as tf

    version = "2.15" if tf.__version__.startswith("2.15.") else "newest"
    model = tf.keras.Model
    files = sys.modules[f"keras.src.utils.{'data' if version == '2.15' else 'file'}_utils"]
    with mock.patch.object(files, "get_file"), mock.patch.object(model, "load_weights"):
        lines = [
            f" {json.dumps(call)}: {json.dumps(summary(build(call)))}"
            for call in CALLS_BY_VERSION[version]
        ]
    recording(version).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
