"""The layers of the three Inceptions. The scope of each row is also the name of an end point.

Some scopes break the pattern of their neighbours, or name a kernel size that the layer does not
have. The published checkpoints hold those names.
"""

from dataclasses import replace

from tflint_ckpt.frameworks.slim.nets.specs import (
    Branch,
    Mixed,
    SlimLayer,
    Split,
    avg_pool,
    conv,
    max_pool,
)

Table = tuple[SlimLayer | Mixed, ...]

_MAX, _AVERAGE = max_pool("MaxPool_0a_3x3"), avg_pool("AvgPool_0a_3x3")


def _tower(kernels: str, *depths: int) -> tuple[SlimLayer, ...]:
    """Convolutions that are lettered from `0a`. The first is 1 by 1, and the rest are as listed."""
    layers = zip("abcde", ("1x1", *kernels.split()), depths, strict=False)
    return tuple(conv(f"Conv2d_0{letter}_{kernel}", depth) for letter, kernel, depth in layers)


def _squares(*depths: int) -> tuple[SlimLayer, ...]:
    return _tower("3x3 3x3", *depths)


def _module(name: str, direct: int, a: Branch, b: Branch, pool: SlimLayer, pooled: int) -> Mixed:
    """The usual four branches: a projection, two towers, and a projection of a pooling."""
    return Mixed(f"Mixed_{name}", (_squares(direct), a, b, (pool, conv("Conv2d_0b_1x1", pooled))))


def _reduction(name: str, padding: str, *towers: tuple[SlimLayer, ...]) -> Mixed:
    """A module that halves the grid, in the last layer of each tower and in a pooling."""
    window = {"stride": 2, "padding": padding}
    branches = (*towers, (max_pool("MaxPool_1a_3x3"),))
    halving = ((*rest, replace(last, keywords=window)) for *rest, last in branches)
    return Mixed(f"Mixed_{name}", tuple(halving))


def _halving(depth: int, named: str = "3x3") -> SlimLayer:
    return conv(f"Conv2d_1a_{named}", depth, 3)


_STEM = (
    max_pool("MaxPool_2a_3x3", stride=2),
    conv("Conv2d_2b_1x1", 64),
    conv("Conv2d_2c_3x3", 192),
    max_pool("MaxPool_3a_3x3", stride=2),
)

V1: Table = (
    conv("Conv2d_1a_7x7", 64, stride=2),
    *_STEM,
    _module("3b", 64, _squares(96, 128), _squares(16, 32), _MAX, 32),
    _module("3c", 128, _squares(128, 192), _squares(32, 96), _MAX, 64),
    max_pool("MaxPool_4a_3x3", stride=2),
    _module("4b", 192, _squares(96, 208), _squares(16, 48), _MAX, 64),
    _module("4c", 160, _squares(112, 224), _squares(24, 64), _MAX, 64),
    _module("4d", 128, _squares(128, 256), _squares(24, 64), _MAX, 64),
    _module("4e", 112, _squares(144, 288), _squares(32, 64), _MAX, 64),
    _module("4f", 256, _squares(160, 320), _squares(32, 128), _MAX, 128),
    max_pool("MaxPool_5a_2x2", stride=2),
    _module("5b", 256, _squares(160, 320), (*_squares(32), conv("Conv2d_0a_3x3", 128)), _MAX, 128),
    _module("5c", 384, _squares(192, 384), _squares(48, 128), _MAX, 128),
)


def v2(depth_multiplier: object) -> Table:
    """The depthwise half of its first layer has a multiplier that follows the network's width."""
    keywords = {"depth_multiplier": depth_multiplier, "stride": 2}
    return (SlimLayer("separable_conv2d", "Conv2d_1a_7x7", 64, (7, 7), keywords), *_V2_REST)


_V2_REST: Table = (
    *_STEM,
    _module("3b", 64, _squares(64, 64), _squares(64, 96, 96), _AVERAGE, 32),
    _module("3c", 64, _squares(64, 96), _squares(64, 96, 96), _AVERAGE, 64),
    _reduction("4a", "SAME", (*_squares(128), _halving(160)), (*_squares(64, 96), _halving(96))),
    _module("4b", 224, _squares(64, 96), _squares(96, 128, 128), _AVERAGE, 128),
    _module("4c", 192, _squares(96, 128), _squares(96, 128, 128), _AVERAGE, 128),
    _module("4d", 160, _squares(128, 160), _squares(128, 160, 160), _AVERAGE, 96),
    _module("4e", 96, _squares(128, 192), _squares(160, 192, 192), _AVERAGE, 96),
    _reduction("5a", "SAME", (*_squares(128), _halving(192)), (*_squares(192, 256), _halving(256))),
    _module("5b", 352, _squares(192, 320), _squares(160, 224, 224), _AVERAGE, 128),
    _module("5c", 352, _squares(192, 320), _squares(192, 224, 224), _MAX, 128),
)


def _grid_35(name: str, fives: Branch, pooled: int) -> Mixed:
    return _module(name, 64, fives, _squares(64, 96, 96), _AVERAGE, pooled)


def _grid_17(name: str, depth: int) -> Mixed:
    once = _tower("1x7 7x1", depth, depth, 192)
    twice = _tower("7x1 1x7 7x1 1x7", depth, depth, depth, depth, 192)
    return _module(name, 192, once, twice, _AVERAGE, 192)


def _grid_8(name: str, column_scope: str) -> Mixed:
    short: Branch = (*_squares(384), Split(conv("Conv2d_0b_1x3", 384), conv(column_scope, 384)))
    long: Branch = (
        *_squares(448, 384),
        Split(conv("Conv2d_0c_1x3", 384), conv("Conv2d_0d_3x1", 384)),
    )
    return _module(name, 320, short, long, _AVERAGE, 192)


V3: Table = (
    conv("Conv2d_1a_3x3", 32, stride=2, padding="VALID"),
    conv("Conv2d_2a_3x3", 32, padding="VALID"),
    conv("Conv2d_2b_3x3", 64),
    max_pool("MaxPool_3a_3x3", stride=2, padding="VALID"),
    conv("Conv2d_3b_1x1", 80, padding="VALID"),
    conv("Conv2d_4a_3x3", 192, padding="VALID"),
    max_pool("MaxPool_5a_3x3", stride=2, padding="VALID"),
    _grid_35("5b", _tower("5x5", 48, 64), 32),
    _grid_35("5c", (conv("Conv2d_0b_1x1", 48), conv("Conv_1_0c_5x5", 64)), 64),
    _grid_35("5d", _tower("5x5", 48, 64), 64),
    _reduction("6a", "VALID", (_halving(384, "1x1"),), (*_squares(64, 96), _halving(96, "1x1"))),
    _grid_17("6b", 128),
    _grid_17("6c", 160),
    _grid_17("6d", 160),
    _grid_17("6e", 192),
    _reduction(
        "7a",
        "VALID",
        (*_squares(192), _halving(320)),
        (*_tower("1x7 7x1", 192, 192, 192), _halving(192)),
    ),
    _grid_8("7b", "Conv2d_0b_3x1"),
    _grid_8("7c", "Conv2d_0c_3x1"),
)
