from pathlib import Path

import pytest
from trees import write

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.discovery.settings import RunSettings, Settings, read_settings


def test_every_setting_is_read(tmp_path: Path) -> None:
    text = """
        [tool.tflint-ckpt]
        select = ["CKP1"]
        ignore = ["unnamed-layer"]
        exclude = ["old/"]
        fail-on = "error"
        tensorflow-version = "1.15"
        import-path = ["lib"]
        runs.train = { command = "train.py", cwd = "src", env = { UNITS = "8" } }
    """
    assert read_settings(write(tmp_path, {"pyproject.toml": text})) == Settings(
        select=("CKP1",),
        ignore=("unnamed-layer",),
        exclude=("old/",),
        fail_on="error",
        tensorflow_version="1.15",
        import_path=("lib",),
        runs=(RunSettings(name="train", command="train.py", cwd="src", env=(("UNITS", "8"),)),),
    )


def test_own_file_wins_and_may_come_from_windows(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {
        "pyproject.toml": '[tool.tflint-ckpt]\nfail-on = "info"',
        "tflint-ckpt.toml": b'\xef\xbb\xbffail-on = "never"\r\nignore = []\r\n',
    }
    assert read_settings(write(tmp_path, files)).fail_on == "never"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude = []", "'exlude' is not a setting; did you mean 'exclude'"),
        ('fail_on = "error"', "did you mean 'fail-on'"),
        ('fail-on = "eror"', "not 'eror'; did you mean 'error'"),
        ('select = "CKP101"', "'select' must be a list of strings"),
        ("tensorflow-version = 1.10", "'tensorflow-version' must be a string"),
        ('tensorflow-version = "latest"', "tensorflow-version 'latest'"),
        ('runs = ["train.py"]', "'runs' must be a table"),
        ('runs.a = { comand = "x.py" }', "'runs.a.comand' is not a setting; did you mean"),
        ("runs.a = {}", "'runs.a.command' is missing"),
        ('runs.a = { command = "x.py", env = { N = 1 } }', "'runs.a.env.N' must be a string"),
        ('runs.a = { command = "x.py", cwd = "scr" }', "run 'a': its folder 'scr'"),
        ('import-path = ["lbi"]', "import path 'lbi'"),
        ('exclude = ["a\\\\"]', "not a valid exclude pattern"),
        ("select = [", "tflint-ckpt.toml is not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path: Path, text: str, message: str) -> None:
    with pytest.raises(UsageError, match=message):
        open_project(cwd=write(tmp_path, {"tflint-ckpt.toml": text}))


def test_a_broken_pyproject_matters_only_with_our_table(tmp_path: Path) -> None:
    assert read_settings(write(tmp_path, {"pyproject.toml": "[project"})) == Settings()
    with pytest.raises(UsageError, match="not valid TOML"):
        read_settings(write(tmp_path, {"pyproject.toml": "[tool.tflint-ckpt]\nselect = ["}))


def test_a_misspelled_table_is_not_skipped(tmp_path: Path) -> None:
    with pytest.raises(UsageError, match=r"did you mean 'tool\.tflint-ckpt'"):
        read_settings(write(tmp_path, {"pyproject.toml": "[tool.tflint_ckpt]"}))


@pytest.mark.parametrize(
    ("files", "cwd", "path", "root"),
    [
        ([".git/HEAD", "a/tflint-ckpt.toml"], "a/b", ".", "a"),
        ([".git/HEAD", "a/tflint-ckpt.toml"], ".", "a/b/x.py", "a"),
        ([".git/HEAD", "a/pyproject.toml"], "a/b", ".", "."),
        ([], "a", "b", "a"),
        ([], "elsewhere", "../a/b/x.py", "a/b"),
    ],
)
def test_root(tmp_path: Path, files: list[str], cwd: str, path: str, root: str) -> None:
    write(tmp_path, dict.fromkeys([*files, "a/b/x.py", "elsewhere/y.py"], ""))
    assert open_project([path], cwd=tmp_path / cwd).root == tmp_path / root


def test_the_command_line_overrides_from_the_current_folder(tmp_path: Path) -> None:
    settings = 'ignore = ["CKP101"]\nexclude = ["a.py"]\nruns.a.command = "a.py"'
    files = dict.fromkeys(["a.py", "src/b.py", "src/lib/c.py", "src/old/d.py"], "")
    write(tmp_path, {"tflint-ckpt.toml": settings, **files})
    overrides = Options(runs=["b.py"], select=["CKP1"], exclude=["./old"], import_path=["lib"])
    project = open_project(overrides=overrides, cwd=tmp_path / "src")
    assert [(run.cwd, run.script) for run in project.runs] == [("src", "b.py")]
    assert (project.settings.select, project.settings.ignore) == (("CKP1",), ())
    assert project.import_paths == ("src/lib",)
    assert project.sources == ("src/b.py", "src/lib/c.py")
