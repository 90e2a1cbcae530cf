"""Results that depend on the release of Keras. Each outcome was seen on the release named."""

import pytest

import tflint_ckpt
from tflint_ckpt.core.behaviours import Behaviour, Product
from tflint_ckpt.core.diagnostic import Severity, Status

OLD, STANDALONE = "tensorflow==1.15.5\nkeras==2.2.4", "tensorflow==1.15.5\nkeras==2.3.1"
EARLY, NEWEST = "tensorflow==2.16.2\nkeras==3.3.3", "tensorflow==2.22.0\nkeras==3.16.0"

HOLDER = """
import keras, numpy

class Block(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.held = {held}

    def call(self, x):
        return self.held{index}(x)

def build():
    inputs = keras.Input((4,))
    return keras.Model(inputs, keras.layers.Dense(2)(Block()(inputs)))

build().save_weights("m.weights.h5")
model = build()
model.load_weights("m.weights.h5")
model.predict(numpy.ones((1, 4)))
"""
DIRECT = HOLDER.format(held="keras.layers.Dense(4)", index="")
LISTED = HOLDER.format(held="[keras.layers.Dense(4)]", index="[0]")
NESTED = HOLDER.format(held="[[keras.layers.Dense(4)]]", index="[0][0]")
FROZEN = """
import keras
from keras.layers import BatchNormalization, Dense

def build(trainable):
    base = keras.Sequential([Dense(8, input_shape=(4,)), BatchNormalization(), Dense(6)])
    base.trainable = trainable
    return keras.Sequential([base, Dense(2)])

build(False).save_weights("m.h5")
build(True).load_weights("m.h5")
"""
APPENDED = DIRECT.replace(
    "keras.layers.Dense(4)",
    "keras.backend.variable(numpy.ones(4)); self.trainable_weights.append(self.held)",
).replace("self.held(x)", "self.held * x")
MODEL = "model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(2)])\n"
CALLBACK = f"""
import keras, numpy as np
{MODEL}model.compile("sgd", "mse")
model.fit(np.ones((8, 4)), np.ones((8, 2)), callbacks=[keras.callbacks.ModelCheckpoint("m.h5")])
model.load_weights("m.h5")
"""
BY_NAME = f"import keras\n{MODEL}model.save('m.h5')\nmodel.load_weights('m.h5', by_name=True)"
PREFIX = f"{MODEL}model.save_weights('ckpt')\nmodel.load_weights('ckpt')\n"
USING = f"""
import keras, numpy
{MODEL}{{}}
model.save_weights("m.weights.h5")
model.load_weights("m.weights.h5")
"""
PRIVATE = USING.format("print(model.layers[0]._trainable_weights)")
ASSIGNED = USING.format("model.layers[0].trainable_weights = []")
ASKED = USING.format("if hasattr(model, 'updates'): print(model.updates)")
DISTRIBUTED = """
import keras
from keras.layers import Dense, TimeDistributed

class Own(keras.layers.Layer):
    def call(self, x):
        return x

model = keras.Sequential([keras.Input((2, 4)), TimeDistributed({}), Dense(2)])
model.save_weights("m.weights.h5")
model.load_weights("m.weights.h5")
"""
SWITCH = "import os; os.environ['TF_USE_LEGACY_KERAS'] = '1'\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    def check(source, requirements, files=(), run="main.py", **options):
        for name, text in {
            "main.py": source,
            "requirements.txt": requirements,
            **dict(files),
        }.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        monkeypatch.chdir(tmp_path)
        return tflint_ckpt.check(".", runs=[run], **options)

    return check


def faults(report):
    return [d for d in report.diagnostics if d.cause and d.severity is not Severity.INFO]


def works(report):
    """None when it is neither verified nor reported."""
    if faults(report):
        return False
    return {restore.status for restore in report.restores} == {Status.VERIFIED} or None


@pytest.mark.parametrize(
    ("source", "requirements", "expected"),
    [
        (DIRECT, OLD, False),
        (DIRECT, STANDALONE, True),
        (LISTED, STANDALONE, False),
        (APPENDED, OLD, True),
        (FROZEN, OLD, True),
        (FROZEN, STANDALONE, True),
        (FROZEN, "tensorflow==2.15.1", False),
        (NESTED, EARLY, False),
        (NESTED, NEWEST, True),
        (PRIVATE, NEWEST, None),
        (PRIVATE, "tensorflow==2.15.1", True),
        (PRIVATE, "tensorflow>=2.15", True),
        (ASSIGNED, NEWEST, None),
        (ASSIGNED, "tensorflow==2.15.1", None),
        (ASSIGNED, OLD, True),
        (ASKED, NEWEST, True),
        (USING.format("keras.metrics.Mean().reset_states()"), NEWEST, None),
        (USING.format("print(model.output_shape, model.layers[0].name)"), NEWEST, True),
        (DISTRIBUTED.format("keras.Sequential([Dense(3)])"), EARLY, None),
        (DISTRIBUTED.format("keras.Sequential([Dense(3)])"), NEWEST, True),
        (DISTRIBUTED.format("Own()"), NEWEST, None),
        (DISTRIBUTED.format("Dense(3)"), EARLY, True),
        (CALLBACK, EARLY, False),
        (CALLBACK, NEWEST, True),
        (BY_NAME, "tensorflow==2.15.1\nkeras==3.7.0", False),
        (BY_NAME, "tensorflow==2.15.1\nkeras==3.8.0", True),
    ],
)
def test_the_release_decides(check, source, requirements, expected):
    assert works(check(source, requirements)) is expected


def test_the_option_overrides_the_requirement(check):
    report = check(DIRECT, OLD, keras_version="2.3.1")
    assert works(report)
    assert (str(report.keras), report.keras.source) == ("2.3", "keras-version")


def test_a_version_that_is_none_is_refused(check):
    with pytest.raises(tflint_ckpt.UsageError, match="keras-version 'new' matches no Keras"):
        check(DIRECT, OLD, keras_version="new")


def test_a_failure_on_some_releases_names_them(check):
    (restore,) = check(NESTED, "keras>=3.4").restores
    assert restore.status is Status.UNVERIFIED
    assert "Keras 3.4 to 3.14 only" in restore.gaps[0].message


@pytest.mark.parametrize(
    ("imports", "expected"),
    [
        (f"{SWITCH}from tensorflow import keras\n", True),
        (f"import tensorflow\n{SWITCH}from tensorflow import keras\n", True),
        (f"from tensorflow import keras\nkeras.layers\n{SWITCH}", False),
        (f"import tensorflow\n{SWITCH}import tensorflow.keras as keras\n", False),
        (f"{SWITCH}import keras\n", False),
        (f"from tensorflow import keras\n{SWITCH}from tensorflow.keras import layers\n", None),
    ],
)
def test_the_legacy_switch_counts_when_tensorflow_reads_it(check, imports, expected):
    assert works(check(imports + PREFIX, NEWEST)) is expected


@pytest.mark.parametrize(
    ("first", "files", "run"),
    [
        ("", {}, "TF_USE_LEGACY_KERAS=1 python main.py"),
        ("", {"Dockerfile": "FROM python\nENV A=b \\\n  TF_USE_LEGACY_KERAS=True"}, "main.py"),
        ("import dotenv; dotenv.load_dotenv()", {".env": "TF_USE_LEGACY_KERAS='1'"}, "main.py"),
    ],
)
def test_the_legacy_switch_comes_from_outside(check, first, files, run):
    assert works(check(f"{first}\nfrom tensorflow import keras\n{PREFIX}", NEWEST, files, run))


def test_one_warning_stands_for_all_that_a_fresh_install_breaks(check):
    report = check(f"from tensorflow import keras\n{PREFIX}{PREFIX.replace('ckpt', 'm.h5')}", "")
    (warning,) = faults(report)
    assert warning.severity is Severity.WARNING
    assert warning.message.startswith("on a fresh install")
    assert "to 2.15" in warning.help
    assert Status.VERIFIED not in {restore.status for restore in report.restores}


@pytest.mark.parametrize(
    ("before", "after"),
    [("from keras.layers.core import Dense", ""), ("", "keras.optimizers.Adam(lr=0.1)")],
)
def test_old_code_is_judged_on_the_releases_that_run_it(check, before, after):
    assert works(check(f"import keras\n{before}\n{PREFIX.replace('ckpt', 'm.h5')}{after}", ""))


def test_no_behaviour_of_keras_has_the_number_of_a_tensorflow():
    of_keras = (each.since for each in Behaviour if each.product is Product.KERAS)
    assert [since for since in of_keras if (2, 4) < since < (3, 0)] == []
