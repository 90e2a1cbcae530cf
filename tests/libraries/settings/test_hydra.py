"""The expected values in `hydra.json` are those of Hydra 1.3 and OmegaConf 2.3 themselves."""

import json
from pathlib import Path

import pytest
from launches import launch, settings, sources

from tflint_ckpt.interpreter.values import Unknown

RECORDED = json.loads(Path(__file__).with_name("hydra.json").read_text())
FILES = RECORDED["files"]
MAIN = """\
import hydra, os
from omegaconf import OmegaConf
@hydra.main(config_path="conf", config_name="config"{})
def main(cfg):
    global result
    result = {}
main()
"""


def task(expression, args="", *, base=", version_base=None", before="", files=FILES):
    return launch(before + MAIN.format(base, expression), args, files=files)


@pytest.mark.parametrize(("args", "expected"), RECORDED["compositions"].items())
def test_a_composition_is_hydras(args, expected):
    outcome = task("OmegaConf.to_container(cfg, resolve=True)", args)
    assert (json.dumps(outcome.result.plain()), outcome.gaps) == (json.dumps(expected), [])


@pytest.mark.parametrize(("source", "expected"), RECORDED["programs"].items())
def test_a_program_gives_the_real_result(source, expected):
    outcome = launch(RECORDED["prelude"] + source, files=FILES)
    assert (outcome.result.plain(), outcome.gaps) == (expected, [])


def test_a_bom_and_crlf_change_nothing():
    files = {k: "\ufeff" + v.replace("\n", "\r\n") if "yaml" in k else v for k, v in FILES.items()}
    assert task("cfg.width", "+experiment=wide", files=files).result.plain() == 64


@pytest.mark.parametrize(
    "args",
    [
        "-m width=1,2",
        "width=range(1,3)",
        "model=absent",
        "absent=1",
        "'width=${mine:1}'",
        "'width=${width}'",
        "width=???",
        "--config-dir other",
    ],
)
def test_what_is_not_understood_is_unknown(args):
    assert isinstance(task("cfg.width", args).result, Unknown)


def test_a_structured_config_is_unknown():
    before = "from hydra.core.config_store import ConfigStore\n"
    before += "ConfigStore.instance().store(name='config', node=object)\n"
    assert isinstance(task("cfg.width", before=before).result, Unknown)


def test_an_unknown_target_leaves_a_gap():
    assert task("hydra.utils.instantiate(cfg.model)", "model=absent").gaps
    assert task("hydra.utils.instantiate(cfg.model)", "'+model._target_=${mine:}'").gaps


def test_a_value_points_at_its_line_and_at_the_choice_of_its_file():
    assert sources(task("cfg.model.depth", "model=big").result) == {
        "FLAG model.depth (conf/model/big.yaml:4)",
        "FLAG model (conf/config.yaml:2)",
    }


@pytest.mark.parametrize(
    ("base", "args", "folder"),
    [
        (", version_base=None", "hydra.run.dir=out", "."),
        (", version_base='1.3'", "hydra.run.dir=out hydra.job.chdir=true", "out"),
        ("", "'hydra.run.dir=out/${width}'", "out/4"),
        (", version_base='1.1'", "hydra.job.chdir=false", "."),
    ],
)
def test_the_working_folder(base, args, folder):
    expression = "os.path.relpath(os.getcwd(), hydra.utils.get_original_cwd())"
    assert task(expression, args, base=base).result.plain() == folder


def test_an_order_that_depends_on_the_release_is_unknown():
    assert isinstance(task("cfg.model.depth", "-cn bare", base="").result, Unknown)
    assert task("cfg.model.depth", "-cn bare").result.plain() == 7


def test_a_setting_is_spelled_as_an_override():
    seen = settings(task("cfg.width", "+more=[1]"))
    assert seen["model.depth"].words(3) == ["model.depth=3"]
    assert seen["more"].words([2, None]) == ["+more=[2,null]"]
