"""Record the networks of `keras.applications`, for `frameworks/keras/applications/table.py`.

    python scripts/record_applications.py PYTHON_WITH_KERAS_2 PYTHON_WITH_KERAS_3

Keras's own functions run, on stand-ins for its layers. No weight is made and nothing is downloaded.
"""

import importlib
import inspect
import itertools
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

TABLE = Path(__file__).parents[1] / "tflint_ckpt/frameworks/keras/applications/networks.jsonl.br"

_SHAPING = frozenset(
    """
    axis cropping depth_multiplier filters groups keepdims kernel_size mean padding pool_size
    projection_dim scale strides target_shape units use_bias variance
    """.split()  # noqa: SIM905
)
"""The arguments that decide a layer's weights or the shape of its output."""
_REQUIRED = {"Activation": "activation", "Dropout": "rate"}
_ALPHAS = {
    "MobileNet": (1.0, 0.25, 0.5, 0.75),
    "MobileNetV2": (1.0, 0.35, 0.5, 0.75, 1.3, 1.4),
    "MobileNetV3Large": (1.0, 0.75),
    "MobileNetV3Small": (1.0, 0.75),
}
"""The widths that have pretrained weights."""
_INPUTS = {
    "grey": (("ConvNeXt", "EfficientNetV2B", "ResNetRS"), (224, 224, 1)),
    "sized": (("NASNet",), (224, 224, 3)),
}
"""Some families normalize only colour images, and NASNet compares sizes, which may be None."""

Json = dict[str, Any]
_steps: list[Json] = []


class _Classes(int):
    """The number of classes, which can be told from an equal number of filters."""


class _Halving(tuple[Any, ...]):
    """A padding that depends on whether the image's size is even."""


class _Tensor:
    def __init__(self, shape: Any, step: Json, *inputs: "_Tensor") -> None:
        self.shape, self.index = tuple(shape), len(_steps)
        distances = [self.index - source.index for source in inputs]
        _steps.append(step if distances == [1] else step | {"inputs": distances})

    def _operate(self, operator: str, other: object) -> "_Tensor":
        operands = [other] if isinstance(other, _Tensor) else []
        return _Tensor(self.shape, {"kind": operator}, self, *operands)

    def __add__(self, other: object) -> "_Tensor":
        return self._operate("+", other)

    def __mul__(self, other: object) -> "_Tensor":
        return self._operate("*", other)


class _Layer:
    def __init__(self, real: type, *args: Any, name: str | None = None, **kwargs: Any) -> None:
        parameters = _parameters(real)
        given = dict(zip(parameters, args, strict=False)) | kwargs
        self.real, self.given = real, given
        self.step: Json = {"kind": real.__name__} | ({"name": name} if name else {})
        for key, value in given.items():
            is_default = key in parameters and parameters[key].default == value
            if (key in _SHAPING and not is_default) or key == _REQUIRED.get(real.__name__):
                self.step[key] = _symbolic(key, value)

    def output_shape(self, shape: Any) -> Any:
        # Making a real layer takes far longer than everything else here.
        key = repr((self.real, {k: v for k, v in self.given.items() if k in _SHAPING}, shape))
        if key not in _shapes:
            if self.real.__module__.split(".")[-2] == "applications":
                return shape[0] if isinstance(shape, list) else shape
            _shapes[key] = tuple(self.real(**self.given).compute_output_shape(shape))
        return _shapes[key]

    def __call__(self, inputs: _Tensor | list[_Tensor]) -> _Tensor:
        if isinstance(inputs, _Tensor):
            return _Tensor(self.output_shape(inputs.shape), self.step, inputs)
        return _Tensor(self.output_shape([x.shape for x in inputs]), self.step, *inputs)


_shapes: dict[str, Any] = {}


@cache
def _parameters(real: Any) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(real.__init__).parameters.items())[1:])


def _symbolic(key: str, value: Any) -> Any:
    if isinstance(value, _Halving):
        return "$halving" + str(2 * value[0][1] + 1)
    if isinstance(value, _Classes):
        return "$classes"
    if isinstance(value, tuple):
        return [_symbolic(key, item) for item in value]
    return {"rate": 0.5, "activation": "linear"}.get(key, value)


def _sequential(layers: list[_Layer], name: str) -> Callable[[_Tensor], _Tensor]:
    def call(inputs: _Tensor) -> _Tensor:
        shape = inputs.shape
        for layer in layers:
            shape = layer.output_shape(shape)
        step = {"kind": "Sequential", "name": name, "layers": [layer.step for layer in layers]}
        return _Tensor(shape, step, inputs)

    return call


class _Layers:
    def __init__(self, real: Any) -> None:
        self.real = real

    def __getattr__(self, name: str) -> Any:
        if name == "Input":
            return lambda shape, **named: _Tensor(
                (None, *shape), {"kind": name, "shape": shape, **named}
            )
        if name.islower():
            return lambda inputs, **named: getattr(self, name.capitalize())(**named)(inputs)
        return partial(_Layer, getattr(self.real, name))


def _model(inputs: _Tensor, outputs: _Tensor, name: str) -> SimpleNamespace:
    assert outputs.index == len(_steps) - 1
    return SimpleNamespace(name=name, load_weights=lambda path: None)


def _install(keras: Any) -> None:
    """Put the stand-ins where the modules of the networks look for Keras."""
    layers = _Layers(keras.layers)
    engine = SimpleNamespace(Model=_model, Sequential=_sequential)
    downloads = SimpleNamespace(get_file=lambda *args, **kwargs: "")
    downloads.data_utils = downloads
    stand_ins = {
        "layers": layers,
        "VersionAwareLayers": lambda: layers,
        "Functional": _model,
        "Sequential": _sequential,
        **dict.fromkeys(("models", "sequential", "training", "training_lib"), engine),
        **dict.fromkeys(("data_utils", "file_utils", "utils"), downloads),
    }
    for name, module in list(sys.modules.items()):
        if name.startswith("keras.src.applications."):
            for key, member in vars(module).items():
                if inspect.isclass(member) and member.__module__ == name:
                    setattr(module, key, partial(_Layer, member))
                elif key in stand_ins:
                    setattr(module, key, stand_ins[key])
    if regnet := sys.modules.get("keras.src.applications.regnet"):
        vars(regnet)["tf"] = SimpleNamespace(math=SimpleNamespace(multiply=_Tensor.__mul__))
    images: Any = sys.modules["keras.src.applications.imagenet_utils"]
    correct_pad = images.correct_pad
    images.correct_pad = lambda *args, **kwargs: _Halving(correct_pad(*args, **kwargs))
    # ResNetRS numbers its stem with a counter that runs on from one network to the next.
    backend: Any = sys.modules["keras.src.backend"]
    backend.get_uid = lambda prefix: "$count"


def _choices(name: str, defaults: Json) -> Iterator[Json]:
    """Every combination of the arguments that change the graph."""
    options: dict[str, tuple[object, ...]] = {
        "alpha": _ALPHAS.get(name, ()),
        "minimalistic": (False, True),
        "include_preprocessing": (True, False),
        "weights": (None, "imagenet"),
        "include_top": (True, False),
        "pooling": (None, "avg", "max"),
    }
    options = {key: values for key, values in options.items() if key in defaults}
    for key, (families, _) in _INPUTS.items():
        if name.startswith(families):
            options[key] = (False, True)
    for values in itertools.product(*options.values()):
        choice = dict(zip(options, values, strict=True))
        if not (choice["include_top"] and choice["pooling"]):
            yield choice


def _record(name: str, function: Any) -> Json:
    parameters = inspect.signature(function).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD}
    variants = []
    for choice in _choices(name, defaults):
        _steps.clear()
        arguments = {key: value for key, value in choice.items() if key not in _INPUTS}
        for key in filter(choice.get, _INPUTS):
            arguments["input_shape"] = _INPUTS[key][1]
        try:
            model = function(classes=_Classes(1000), **arguments)
        except ValueError:
            if choice["weights"]:
                continue  # No weights are published for it.
            raise
        variants.append({"choice": choice, "name": model.name, "steps": list(_steps)})
    return {"defaults": defaults, "variants": variants}


def _record_all() -> Json:
    importlib.import_module("tensorflow")
    keras = importlib.import_module("keras")
    _install(keras)
    functions = inspect.getmembers(keras.applications, inspect.isfunction)
    return {name: _record(name, function) for name, function in functions}


def _runs(numbers: list[int]) -> list[tuple[int, int]]:
    """Consecutive numbers as slices."""
    groups = itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in group] for _, group in groups]
    return [(run[0], run[-1] + 1) for run in runs]


def _shared(versions: Json) -> Json:
    """One network, with each step that its variants and versions have in common stored once."""
    pool: dict[tuple[str, int], int] = {}
    for version in versions.values():
        for variant in version["variants"]:
            seen: dict[str, Iterator[int]] = {}
            texts = map(json.dumps, variant["steps"])
            # Repeats within a variant stay apart, which keeps the slices long.
            keys = [(text, next(seen.setdefault(text, itertools.count()))) for text in texts]
            variant["steps"] = _runs([pool.setdefault(key, len(pool)) for key in keys])
    return {"versions": versions, "steps": [json.loads(text) for text, _ in pool]}


def main(pythons: list[str]) -> None:
    recordings = {
        major: json.loads(subprocess.check_output([python, __file__, "--record"]))
        for major, python in zip("23", pythons, strict=True)
    }
    lines = []
    for name in sorted(set().union(*recordings.values())):
        network = _shared({major: all_[name] for major, all_ in recordings.items() if name in all_})
        lines.append(f"{name} {json.dumps(network, separators=(',', ':'))}")
    brotli = importlib.import_module("cramjam").brotli
    TABLE.write_bytes(bytes(brotli.compress("\n".join(lines).encode(), level=11)))


if __name__ == "__main__":
    if sys.argv[1:] == ["--record"]:
        json.dump(_record_all(), sys.stdout)
    else:
        main(sys.argv[1:])
