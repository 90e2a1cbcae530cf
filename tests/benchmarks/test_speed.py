"""The speed benchmark measures real checks. Its figures are not tested, since machines vary."""

import sys

import pytest
from click.testing import CliRunner

from benchmarks.speed import synthetic
from benchmarks.speed.__main__ import main
from tflint_ckpt.commands.check import check
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project


@pytest.mark.parametrize(
    ("files", "restores"),
    [
        (synthetic.of_layers(3), 1),
        (synthetic.of_files(3), 1),
        (synthetic.of_scripts(6), 3),
        (synthetic.of_commands(6), 3),
    ],
)
def test_generated_projects_are_followed_to_the_end(tmp_path, files, restores):
    report = check([open_project(cwd=synthetic.write(tmp_path, files))]).report
    assert [each.status for each in report.restores] == [Status.VERIFIED] * restores


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")
def test_a_row_that_cannot_be_measured_fails_after_the_others(tmp_path):
    synthetic.write(tmp_path, synthetic.of_files(1))
    options = ["--only=repositories", "--only=server", "--repeat=1"]
    result = CliRunner().invoke(main, ["--project", str(tmp_path), *options])
    assert result.stderr == "repositories is not measured: it needs --repositories\n"
    assert result.stdout.splitlines()[-2].startswith("| An edit in the language server")
    assert result.exit_code == 1
