"""The expected values are those of the libraries themselves."""

import pytest
from launches import launch
from snippets import interpret

from tflint_ckpt.interpreter.values import Unknown

FILES = {
    "small.yaml": "net:\n  units: 8\n  sizes: (1, 2)\n",
    "base.py": """\
import ml_collections
def get_config(variant="a"):
    return ml_collections.ConfigDict({"net": {"units": 4, "bias": True}, "variant": variant})
""",
}
YACS = """\
from yacs.config import CfgNode
base = CfgNode()
base.net = CfgNode({"units": 4, "depth": 2, "sizes": (3,)})
config = base.clone()
"""
CONFIG_FLAGS = """\
from absl import app, flags
from ml_collections import config_flags
config_flags.DEFINE_config_file("config", "base.py")
def main(_):
    global result
    config = flags.FLAGS.config
    result = config.to_dict()
app.run(main)
"""
PROGRAMS = [
    (
        """\
from ml_collections import config_dict
config = config_dict.create(net={"units": 4, "depth": 2}, size=config_dict.placeholder(int))
config.lock()
config.update({"net": {"units": 8}})
config.update_from_flattened_dict({"net.depth": 3})
with config.unlocked():
    config.extra = config.get("absent", 5)
result = config.to_dict()
""",
        "",
        {"net": {"units": 8, "depth": 3}, "size": None, "extra": 5},
    ),
    (CONFIG_FLAGS, "", {"net": {"units": 4, "bias": True}, "variant": "a"}),
    (
        CONFIG_FLAGS,
        "--config=base.py:b --config.net.units=9 --config.net.bias=false",
        {"net": {"units": 9, "bias": False}, "variant": "b"},
    ),
    (
        YACS
        + """\
config.merge_from_file("small.yaml")
config.merge_from_list(["net.depth", "5"])
config.freeze()
result = [base.net.units, config.net.units, config.net.depth, config.net.sizes]
""",
        "",
        [4, 8, 5, (1, 2)],
    ),
    (
        """\
from addict import Dict
config = Dict(depth=2)
config.net.encoder.units = 4
config.update({"net": {"bias": True}})
result = config.to_dict()
""",
        "",
        {"depth": 2, "net": {"encoder": {"units": 4}, "bias": True}},
    ),
    (
        """\
from munch import munchify
class Options:
    def __init__(self, **given):
        self.units = 1
        self.__dict__.update(given)
result = Options(**munchify({"units": 3, "net": {"depth": 2}})).net.depth
""",
        "",
        2,
    ),
]


@pytest.mark.parametrize(("source", "args", "expected"), PROGRAMS)
def test_entries_are_followed(source, args, expected):
    outcome = launch(source, args, files=FILES)
    assert (outcome.result.plain(), outcome.gaps) == (expected, [])


def test_a_file_that_is_absent_may_change_any_entry():
    source = YACS + "config.merge_from_file('absent.yaml')\nresult = config.net.units"
    outcome = launch(source)
    assert outcome.result.truth(outcome.rt) is None


def test_a_config_dict_of_an_unknown_file_may_have_any_entry():
    outcome = interpret(
        "import json\n"
        "from ml_collections import ConfigDict\n"
        "config = ConfigDict({'units': 8})\n"
        "config.update(ConfigDict(json.load(open('params.json'))))\n"
        "result = config.units, 'depth' in config, config.depth, len(config.keys())\n"
    )
    assert all(isinstance(each, Unknown) for each in outcome.result.parts())
