"""Keras models that Hydra configures and instantiates."""

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project

SCRIPT = """
import hydra, keras
@hydra.main(config_path="conf", config_name="config", version_base=None)
def main(cfg):
    layers = hydra.utils.instantiate(cfg.model.layers)
    head = keras.layers.Dense(cfg.get("classes", 2))
    keras.Sequential([keras.Input(cfg.shape), *layers, head]).{}_weights("m.weights.h5")
if __name__ == "__main__":
    main()
"""
DENSE = "layers:\n  - _target_: keras.layers.Dense\n    units: {}\n"
FILES = {
    "requirements.txt": "tensorflow==2.16.1\nhydra-core",
    "conf/config.yaml": "defaults:\n  - model: small\n  - _self_\n"
    "shape: [3]\nwidth: 4\nclasses: 5\nrate: 0.1\n",
    "conf/model/small.yaml": DENSE.format("${width}"),
    "conf/model/big.yaml": DENSE.format(16),
    "conf/experiment/big.yaml": "# @package _global_\ndefaults:\n  - override /model: big\n",
    "train.py": SCRIPT.format("save"),
    "infer.py": SCRIPT.format("load"),
}


@pytest.fixture
def check(tmp_path, monkeypatch):
    def report(train, infer=""):
        readme = f"```\npython train.py {train}\npython infer.py {infer}\n```\n"
        monkeypatch.chdir(write(tmp_path, FILES | {"README.md": readme}))
        return command.check([open_project()]).report

    return report


@pytest.mark.parametrize(("train", "infer"), [("rate=0.5", ""), ("model=big", "+experiment=big")])
def test_the_same_model_is_verified(check, train, infer):
    assert {each.status for each in check(train, infer).restores} == {Status.VERIFIED}


@pytest.mark.parametrize(
    "override", ["width=8", "model=big", "+experiment=big", "~classes", "shape=[6]"]
)
def test_an_override_that_changes_a_shape_fails_and_is_named(check, override):
    report = check(f"rate=0.5 {override}")
    assert {each.status for each in report.restores} == {Status.FAILED}
    assert override in repr(report.restores)


def test_an_unknown_size_is_not_verified(check):
    [result] = check("'width=${mine:1}'").restores
    assert result.status is Status.UNVERIFIED


def test_overrides_that_are_not_understood_are_not_taken_for_equal(check):
    [result] = check("'width=int(3.5)'", "'width=int(8.5)'").restores
    assert result.status is Status.UNVERIFIED


@pytest.mark.parametrize(
    ("args", "status"), [("", Status.UNVERIFIED), ("hydra.run.dir=out", Status.VERIFIED)]
)
def test_each_run_has_its_own_dated_folder(check, args, status):
    report = check(*[f"hydra.job.chdir=true {args}"] * 2)
    assert {each.status for each in report.restores} == {status}
