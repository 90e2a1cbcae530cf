import pytest
from launches import launch, settings, sources

SCRIPT = """\
from absl import app, flags
UNITS = flags.DEFINE_integer("units", 32, "")
flags.DEFINE_boolean("train", True, "")
flags.DEFINE_enum("cell", "gru", ["gru", "lstm"], "")
flags.DEFINE_list("sizes", "1,2", "")
flags.DEFINE_multi_float("rate", 0.5, "")
flags.DEFINE_string(flag_name="ckpt", default_value=None, docstring="")
FLAGS = flags.FLAGS
def main(argv):
    global result
    result = {expression}
app.run()
result = "not reached"
"""
DEFAULTS = {
    "units": 32,
    "train": True,
    "cell": "gru",
    "sizes": ["1", "2"],
    "rate": [0.5],
    "ckpt": None,
}


@pytest.mark.parametrize(
    ("args", "changed"),
    [
        ("", {}),
        ("--units 8 -cell=lstm", {"units": 8, "cell": "lstm"}),
        ("--notrain", {"train": False}),
        ("--train=false", {"train": False}),
        ("--sizes=a,b --rate 1 --rate=-2", {"sizes": ["a", "b"], "rate": [1.0, -2.0]}),
        ("-- --units=1", {}),
    ],
)
def test_flags_are_parsed(args, changed):
    outcome = launch(SCRIPT.format(expression="FLAGS.flag_values_dict()"), args)
    assert outcome.result.plain() == DEFAULTS | changed


@pytest.mark.parametrize(
    "expression",
    [
        "FLAGS.units",
        "UNITS.value",
        "FLAGS['units'].value",
        "FLAGS.__flags['units'].value",
        "FLAGS.__flags['units'] + 0",
        "FLAGS.__dict__['__flags']['units']",
        "getattr(FLAGS, 'units', 0)",
    ],
)
def test_every_way_to_read_a_flag_keeps_its_origin(expression):
    result = launch(SCRIPT.format(expression=expression), overrides={"--units": 5}).result
    assert (result.plain(), sources(result)) == (5, {"FLAG --units (main.py:2)"})


def test_main_receives_the_other_arguments():
    outcome = launch(SCRIPT.format(expression="argv[1]"), "--units 1 --train data --logtostderr")
    assert (outcome.result.plain(), outcome.gaps) == ("data", [])


def test_an_unknown_flag_leaves_a_gap():
    outcome = launch(SCRIPT.format(expression="1"), "--unit=1")
    assert outcome.gaps == ["the program does not recognise `--unit`"]


def test_a_discovered_run_leaves_paths_open():
    found = settings(launch(SCRIPT.format(expression="1"), discovered=True))
    assert not found["--ckpt"].known
    assert found["--cell"].alternatives == ("gru", "lstm")


def test_flags_can_be_changed():
    source = """
        import gflags
        FLAGS = gflags.FLAGS
        for name in "abc":
            gflags.DEFINE_integer(name, 1, "")
        FLAGS.set_default("a", 2)
        FLAGS.set_default("b", 2)
        FLAGS.c = 4
        result = FLAGS.a, FLAGS.b, FLAGS.c, "a" in FLAGS, hasattr(FLAGS, "d")
    """
    assert launch(source, "--b=3").result.plain() == (2, 3, 4, True, False)
