"""The public models of a library, which no script saves."""

from pathlib import Path

import pytest
import tomli
from repositories import commit
from starts import start
from trees import write

import tflint_ckpt
from tflint_ckpt.analysis import runner
from tflint_ckpt.interpreter import limits

KERAS_3, KERAS_2, GRAPHS = "keras>=3", "tensorflow==2.15.0", "tensorflow==1.15.0"
LOCK, SETTINGS, MODELS = Path("tflint-ckpt.lock"), "tflint-ckpt.toml", "zoo/models.py"
HEAD = "import tensorflow as tf\nfrom tensorflow import keras\n"
BLOCK = """
class Block(keras.layers.Layer):
    def __init__(self, units, rate=0.1, **kwargs):
        super().__init__(**kwargs)
        self.hidden = keras.layers.Dense(units, activation="relu")
        self.drop = keras.layers.Dropout(rate)
        self.head = keras.layers.Dense(4)
    def call(self, x):
        return self.head(self.drop(self.hidden(x)))
"""
NETWORK = """
def network(width=8):
    x = inputs = keras.Input((3,))
    x = keras.layers.Dense(width)(x)
    return keras.Model(inputs, keras.layers.Dense(2, name="top")(x))
"""
STEM = "def stem(x, size=3):\n    return keras.layers.Conv2D(8, size)(x)\n"
TOWER = """
def tower(images, depth):
    for index in range(depth):
        images = tf.layers.conv2d(images, 8, 3, name="conv%d" % index)
    return images
"""
ERROR, WARNING = [("CKP301", "error")], [("CKP301", "warning")]


def library(code, requirement=KERAS_3, **more):
    package = {"setup.py": "setup(name='zoo')", "zoo/__init__.py": "", MODELS: HEAD + code}
    return package | {"requirements.txt": requirement} | more


def locked(files):
    write(Path(), files)
    outcome = start("lock")
    assert outcome.code == 0, outcome.err
    return tomli.loads(LOCK.read_text())["checkpoint"]


def calls(files):
    return [entry["guard"] for entry in locked(files) if "guard" in entry]


def edit(old, new, name=MODELS):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def findings(**options):
    report = tflint_ckpt.check(".", select=["CKP301", "CKP003"], **options)
    return [(each.code, each.severity.value) for each in report.diagnostics]


@pytest.mark.parametrize(
    ("code", "requirement", "old", "new", "expected"),
    [
        (BLOCK, KERAS_3, "Dense(4)", "Dense(5)", ERROR),
        (BLOCK, KERAS_3, "Dense(units", "Dense(units * 2", WARNING),
        (BLOCK, KERAS_3, "self.head", "self.top", ERROR),
        (BLOCK, KERAS_2, "self.head", "self.top", ERROR),
        (BLOCK + "def load(m):\n    m.load_weights('m.h5')", KERAS_2, "self.head", "self.top", []),
        (BLOCK + "def load(m):\n    m.load_weights('m.h5')", KERAS_2, "(4)", "(5)", ERROR),
        (BLOCK, KERAS_3, "units", "width", []),
        (BLOCK, KERAS_3, "units, rate=0.1", "units=7, bias=True, rate=0.2", []),
        (BLOCK, KERAS_3, "relu", "gelu", []),
        (BLOCK, KERAS_3, BLOCK, "", []),
        (NETWORK, KERAS_3, "width=8", "width=9", ERROR),
        (NETWORK, KERAS_3, '"top"', '"head"', []),
        (NETWORK, KERAS_2, '"top"', '"head"', []),
        (NETWORK, KERAS_3, "network(width=8)", "net(width=9)", ERROR),
        (NETWORK, KERAS_3, "network", "net", []),
        (STEM, KERAS_2, "size=3", "size=5", ERROR),
        (TOWER, GRAPHS, "conv%d", "layer%d", ERROR),
        (TOWER, GRAPHS, "8, 3,", "8, 3, 2,", []),
    ],
    ids=lambda value: str(value).strip()[:16],
)
def test_an_edit_is_judged_by_the_format_that_users_save_in(code, requirement, old, new, expected):
    locked(library(code, requirement))
    edit(old, new)
    assert findings() == expected


@pytest.mark.parametrize(
    ("code", "call", "keys"),
    [
        (
            BLOCK + "class Wide(Block):\n    def __init__(self, **kwargs):\n"
            "        super().__init__(rate=0.5, **kwargs)",
            "Wide(units=...)(tensor(..., ...))",
            {"head/vars/0", "head/vars/1", "hidden/vars/0", "hidden/vars/1"},
        ),
        (
            BLOCK.replace("self, x):", "self, pair):\n        x, _ = pair"),
            "Block(units=...)([tensor(..., ...), tensor(..., ...)])",
            {"head/vars/0", "head/vars/1", "hidden/vars/0", "hidden/vars/1"},
        ),
        (
            BLOCK.replace("self, x):", "self, x):\n        raise NotImplementedError"),
            "Block(units=...)(tensor(..., ...))",
            {"head/vars/0", "head/vars/1", "hidden/vars/0", "hidden/vars/1"},
        ),
        (
            "def block(filters):\n    return lambda x: keras.layers.Conv2D(filters, 3)(x)",
            "block(filters=...)(x=tensor(..., ..., ...))",
            {"layers/conv2d/vars/0", "layers/conv2d/vars/1"},
        ),
        (
            "import dataclasses\n@dataclasses.dataclass\nclass Config:\n    units: int = 3\n"
            "def net(config: Config):\n"
            "    return keras.Sequential([keras.layers.Dense(config.units)])",
            "net(config=default)(tensor(..., ...))",
            {"layers/dense/vars/0", "layers/dense/vars/1"},
        ),
        (
            "class Agent:\n    def build_model(self):\n"
            "        self.net = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])",
            "Agent().build_model()",
            {"layers/dense/vars/0", "layers/dense/vars/1"},
        ),
        (
            "class Scale(tf.Module):\n    def __init__(self, size):\n"
            "        self.w = tf.Variable(tf.ones([size]))",
            "Scale(size=...)",
            {"w/.ATTRIBUTES/VARIABLE_VALUE"},
        ),
    ],
    ids=["inherited", "pair", "raises", "closure", "dataclass", "plain class", "module"],
)
def test_a_model_is_built_as_its_users_would(code, call, keys):
    entry = locked(library(code))[-1]
    assert (entry["guard"], {each["key"] for each in entry["variables"]}) == (call, keys)
    assert findings() == [] and "up to date" in start("lock").out


def test_a_function_may_give_a_model_and_a_part_of_it():
    code = """
def networks():
    inputs = keras.Input((3,))
    features = keras.Sequential([keras.layers.Dense(4)])(inputs)
    scores = keras.layers.Dense(2)(features)
    return keras.Model(inputs, features), keras.Model(inputs, scores)
def _pretrained():
    networks()[1].load_weights("zoo.h5")
"""
    assert calls(library(code, "tensorflow>=2.0")) == ["networks()"] * 2
    assert ("CKP301", "error") not in findings()
    edit("Dense(4)", "Dense(5)")
    assert ("CKP301", "error") in findings()


def test_only_what_is_public_is_guarded():
    def networks(*names):
        return HEAD + "".join(NETWORK.replace("network", name) for name in names)

    files = {
        "zoo/__init__.py": "from zoo._src.nets import exported",
        MODELS: networks("plain", "_private"),
        "zoo/listed.py": networks("listed", "unlisted") + "__all__ = ['listed']",
        "zoo/_src/nets.py": networks("exported", "inner"),
        "examples/demo.py": networks("example"),
    }
    assert sorted(calls(library("") | files)) == ["exported()", "listed()", "plain()"]


def test_a_guard_follows_its_definition_to_another_module():
    locked(library(NETWORK))
    write(Path(), {MODELS: HEAD, "zoo/nets.py": HEAD + NETWORK})
    assert findings() == []
    edit("width=8", "width=9", "zoo/nets.py")
    assert findings() == ERROR


def test_a_file_that_does_not_parse_keeps_its_entries():
    before = locked(library(NETWORK + BLOCK))
    assert locked({MODELS: HEAD + "def ("}) == before
    assert {code for code, _ in findings()} == {"CKP003"}


def test_settings_name_other_calls_and_leave_some_out():
    settings = """
        guard = ["zoo.models.network(5)", "zoo._hidden(width=6)"]
        no-guard = ["zoo.models.Bl*"]
    """
    code = NETWORK + BLOCK + NETWORK.replace("network", "_hidden")
    assert calls(library(code, **{SETTINGS: settings})) == ["_hidden(width=6)", "network(5)"]
    edit("width=8", "width=9")
    assert findings() == []


@pytest.mark.parametrize(
    ("guard", "complaint"),
    [
        ("network(open('x', 'w'))", "is not a literal argument"),
        ("network(", "is not a name or a call"),
        ("zoo.netwrok", "zoo.netwrok, which is not defined"),
    ],
)
def test_a_bad_guard_is_refused(guard, complaint):
    write(Path(), library(NETWORK, **{SETTINGS: f'guard = ["{guard}"]'}))
    outcome = start("lock")
    assert outcome.code == 2 and complaint in outcome.err
    assert not LOCK.exists() and not Path("x").exists()


def test_an_application_guards_only_what_no_run_saves():
    files = {
        "requirements.txt": KERAS_3,
        "nets.py": HEAD + NETWORK + NETWORK.replace("network", "other"),
        "train.py": "import nets\nnets.network(4).save_weights('m.weights.h5')\n"
        "def later():\n    nets.other(5).fit()",
    }
    assert calls(files) == ["other(width=5)"]
    edit("width=8", "width=9", "nets.py")
    assert findings() == []


def test_the_budget_tells_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(limits, "ALL_GUARDS_EFFORT", 1)
    write(Path(), library(NETWORK + BLOCK))
    assert "leaves 1 public definition unguarded: zoo/models.py:Block" in start("lock").err


def test_against_tells_what_the_budget_leaves_out(monkeypatch):
    monkeypatch.setattr(limits, "ALL_GUARDS_EFFORT", 1)
    commit(library(NETWORK + BLOCK))
    write(Path(), library(f"{NETWORK}{BLOCK}\nVERSION = 2\n"))
    told = "not compared: zoo/models.py:Block: at main, the budget is spent"
    assert told in start("--against=main").out


def test_against_calls_only_the_models_that_use_a_changed_file(monkeypatch):
    sized = "from zoo.sizes import WIDTH\n" + NETWORK.replace("=8", "=WIDTH")
    commit(library(sized + BLOCK, **{"zoo/sizes.py": "WIDTH = 8"}))
    called, interpret = set(), runner.interpret

    def noted(context, command, *args, **kwargs):
        called.add(command.guard and command.guard.name)
        return interpret(context, command, *args, **kwargs)

    monkeypatch.setattr(runner, "interpret", noted)
    edit("8", "9", "zoo/sizes.py")
    assert findings() == [] and called <= {None}
    assert findings(against="main") == ERROR and called - {None} == {"network"}


REGISTERED = '\n@keras.saving.register_keras_serializable("zoo")' + BLOCK
RENAMED = REGISTERED.replace("Block(", "Cell(").replace("units, rate", "units, rate=0, noise")


@pytest.mark.parametrize("against", [None, "HEAD"])
@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("", WARNING),
        (RENAMED, WARNING),
        (RENAMED.replace('"zoo"', '"zoo", name="Block"'), []),
        (None, WARNING),
    ],
    ids=["deleted", "renamed", "registered as before", "file deleted"],
)
def test_a_registered_class_is_named_in_its_users_files(new, expected, against):
    files = library(REGISTERED + STEM)
    commit(files) if against else locked(files)
    Path(MODELS).unlink() if new is None else edit(REGISTERED, new)
    assert findings(against=against) == expected


def test_a_lost_registration_is_blamed_on_the_class_name():
    commit(library(REGISTERED))
    edit("class Block", "class Cell")
    edit("self.head", "self.top")
    (finding,) = tflint_ckpt.check(".", select=["CKP301"], against="HEAD").diagnostics
    assert "was `Block`, is `Cell`" in finding.message
