"""Saves whose model rests on a file: an earlier model, or settings that a run reads or writes."""

import json

import pytest
from trees import write

import tflint_ckpt

NET = """\
import argparse, json, os, subprocess, keras
class Twice(keras.layers.Layer):
    def call(self, x):
        return x * 2
def build(units=4, depth=1):
    dense = [keras.layers.Dense(units) for _ in range(depth)]
    return keras.Sequential([keras.Input((3,)), *dense, Twice()])
def flag(name):
    parser = argparse.ArgumentParser()
    parser.add_argument(name, required=True)
    return getattr(parser.parse_known_args()[0], name[2:])
"""
FRESH = "training began without a saved model"
LOAD = "keras.models.load_model({}, custom_objects={{'Twice': Twice}})"
OWN = LOAD.format("'m.keras'")


@pytest.fixture
def check(tmp_path, monkeypatch):
    def run(others=(), **scripts):
        files = {f"{name}.py": f"from net import *\n{code}" for name, code in scripts.items()}
        monkeypatch.chdir(write(tmp_path, {"net.py": NET, **files, **dict(others)}))
        return tflint_ckpt.check(tensorflow_version="2.20", keras_version="3.11", select=["CKP2"])

    return run


def statuses(report):
    return {each.location.path: each.status.value for each in report.restores}


@pytest.mark.parametrize(
    "start",
    [
        f"m = {OWN} if os.path.exists('m.keras') else build()",
        f"try:\n    m = {OWN}\nexcept (OSError, ValueError):\n    m = build()",
    ],
)
@pytest.mark.parametrize(
    "end",
    [
        "m.save('m.keras')",
        "m.compile('sgd', 'mse')\nm.fit(x, callbacks=[keras.callbacks.ModelCheckpoint('m.keras')])",
    ],
)
def test_a_script_that_may_resume_saves_the_model_that_it_builds(check, start, end):
    report = check(train=f"{start}\n{end}", serve=LOAD.format("flag('--model')"))
    assert statuses(report) == {"train.py": "verified", "serve.py": "verified"}
    assert all(FRESH in each.assumes for each in report.restores)


def test_a_failure_against_a_fresh_start_is_a_warning(check):
    train = f"m = {OWN} if os.path.exists('m.keras') else build()\nm.save('m.keras')"
    report = check(train=train, serve="keras.models.load_model('m.keras')")
    assert statuses(report) == {"train.py": "verified", "serve.py": "failed"}
    [found] = report.diagnostics
    assert found.severity.value == "warning"
    assert "`Twice`" in found.message


def test_a_script_that_always_loads_has_no_fresh_start(check):
    report = check(train=f"other = build()\nm = {OWN}\nm.save('m.keras')")
    assert statuses(report) == {"train.py": "unverified"}


TRAIN = """\
config = json.load(open(flag('--cfg')))
build(config['units'], config['depth']).save_weights(flag('--out') + '/model.weights.h5')
json.dump(config, open(flag('--out') + '/settings.json', 'w'))
"""
SERVE = """\
subprocess.run(['nvidia-smi'])
folder = flag('--model')
config = json.load(open(f'{folder}/settings.json'))
path = f'{folder}/weights.h5'
if not os.path.exists(path):
    path = f'{folder}/model.weights.h5'
build(config['units'] + EXTRA, config['depth']).load_weights(path)
"""


@pytest.mark.parametrize(("extra", "status"), [("0", "verified"), ("1", "unverified")])
def test_a_documented_config_file_is_found_in_another_folder(check, extra, status):
    settings = json.dumps({"units": 5, "depth": 2, "name": "a"}, indent=1)
    others = {
        "README.md": "```\npython train.py --cfg run.json --out $OUT\n```\n",
        "a/other.json": settings,
        "docs/run.json": settings,
    }
    [result] = check(others, train=TRAIN, serve=SERVE.replace("EXTRA", extra)).restores
    assert result.status.value == status
    assert ("`--cfg` is 'docs/run.json'" in result.assumes) == (status == "verified")


@pytest.mark.parametrize(("units", "status"), [(5, "verified"), (6, "failed")])
def test_settings_come_from_a_script_that_only_writes_them(check, units, status):
    report = check(
        prepare="json.dump({'units': 5}, open('run.json', 'w'))",
        train="build(json.load(open('run.json'))['units']).save_weights('m.weights.h5')",
        serve=f"build({units}).load_weights('m.weights.h5')",
    )
    assert statuses(report) == {"serve.py": status}


LAZY = """\
def __getattr__(name):
    if name == "make":
        from net import build
        return build
    raise AttributeError(name)
"""


def test_a_package_may_import_its_parts_on_demand(check):
    report = check(
        {"lazy/__init__.py": LAZY},
        train="build().save_weights('m.weights.h5')",
        serve="import lazy\nlazy.make(4 + hasattr(lazy, 'other')).load_weights('m.weights.h5')",
    )
    assert statuses(report) == {"serve.py": "verified"}


@pytest.mark.parametrize(
    "size",
    [
        "sum(keras.layers.Conv2D(1, 2).get_config()['kernel_size'])",
        "len(keras.layers.Conv2D(1, 3).get_config()['dilation_rate']) * 2",
        "keras.layers.AveragePooling1D(4).get_config()['strides'][0]",
    ],
)
def test_a_config_has_a_size_for_each_axis(check, size):
    report = check(
        train="build(4).save_weights('m.weights.h5')",
        serve=f"build({size}).load_weights('m.weights.h5')",
    )
    assert statuses(report) == {"serve.py": "verified"}
