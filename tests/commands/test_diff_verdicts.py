"""`diff` agrees with `check` on what the keys alone do not show."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main

IMPORTS = "import keras\nimport tensorflow as tf\nfrom keras import layers\n"
MODEL = "m = keras.Sequential([keras.Input((4,)), layers.Dense(2)])\n"
WIDER = MODEL.replace("(2)", "(3)")
SAVE, LOAD = "m.save_weights('m.weights.h5')\n", "m.load_weights('m.weights.h5')\n"
CUSTOM = "class Own(layers.Dense): pass\n" + MODEL.replace("layers.Dense", "Own")
TWINS = (
    "x, a, b = keras.Input((4,)), layers.Dense(4, name='a'), layers.Dense(4, name='b')\n"
    "m = keras.Model(x, {})\n"
)
# The saving and the restoring program, the restore's status, and the findings.
PAIRS = {
    "an unknown class": (
        CUSTOM + "m.save('m.keras')",
        "keras.models.load_model('m.keras')",
        "failed CKP210 error",
    ),
    "a refused save": (MODEL + "m.save_weights('m.h5')", MODEL + LOAD, "unverified CKP210 error"),
    "an assertion": (
        "tf.train.Checkpoint(a=tf.Variable(1.0), b=tf.Variable(2.0)).write('c')",
        "tf.train.Checkpoint(a=tf.Variable(1.0)).read('c').assert_consumed()",
        "failed CKP210 error",
    ),
    "a swap": (
        TWINS.format("a(b(x))") + SAVE,
        TWINS.format("b(a(x))") + LOAD + "m.predict(tf.ones((1, 4)))",
        "failed CKP207 warning",
    ),
    "a later save to another path": (
        MODEL + SAVE + WIDER + "m.save_weights('other.weights.h5')",
        MODEL + LOAD,
        "verified",
    ),
    "a failure on some releases": (
        MODEL + "m.compile('adam', 'mse')\nm.save('m.h5')",
        "keras.models.load_model('m.h5')",
        "unverified",
    ),
}


def outcome(saving: str, restoring: str, *command: str) -> str:
    programs = {"train.py": IMPORTS + saving, "infer.py": IMPORTS + restoring}
    write(Path(), {**programs, "requirements.txt": "keras>=3.10\ntensorflow>=2.16\n"})
    args = [*(command or ("diff", "train.py", "infer.py")), "--format=json"]
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    report = json.loads(result.stdout)
    found = [f"{each['code']} {each['severity']}" for each in report["diagnostics"]]
    assert result.exit_code == bool(found)
    return " ".join((*(each["status"] for each in report["restores"]), *found))


@pytest.mark.parametrize(("saving", "restoring", "expected"), PAIRS.values(), ids=PAIRS)
def test_it_gives_the_verdict_of_check(saving: str, restoring: str, expected: str) -> None:
    check = ("check", "--run=train.py", "--run=infer.py", "--select=CKP2")
    assert outcome(saving, restoring) == outcome(saving, restoring, *check) == expected


@pytest.mark.parametrize(
    ("model", "expected"), [(MODEL, "verified"), (WIDER, "failed CKP202 error")]
)
def test_the_paths_need_not_agree(model: str, expected: str) -> None:
    assert outcome(MODEL + SAVE, model + "m.load_weights('z.weights.h5')") == expected


def test_a_mismatch_that_the_loader_skips_is_no_error() -> None:
    load = LOAD.replace(")", ", skip_mismatch=True)")
    assert outcome(MODEL + SAVE, WIDER + load) == "failed CKP202 warning"


def test_a_suppressed_failure_is_still_shown() -> None:
    saving, restoring, expected = PAIRS["an unknown class"]
    assert outcome(saving, f"{restoring}  # noqa: CKP210") == expected


def test_what_an_unknown_model_may_take_is_not_called_unused() -> None:
    outcome(MODEL + "m.save('m.keras')", "keras.models.load_model(input())")
    result = CliRunner().invoke(main, ["diff", "train.py", "infer.py", "--format=json"])
    assert {each["fit"] for each in json.loads(result.stdout)["comparison"]} == {"unsure"}
