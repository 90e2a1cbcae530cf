from pathlib import Path

import pytest
from trees import write

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.target import Target
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.discovery.releases import target_from_setting


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("requirements.txt", "numpy==1.16\ntensorflow==1.6.0  # pinned", "1.6"),
        ("requirements.txt", "tensorflow==1.6.0\r\n".encode("utf-16"), "1.6"),
        ("requirements-gpu.txt", "tensorflow_gpu >= 1.12, < 2", "1.12 to 1.15"),
        ("requirements/base.txt", "tensorflow[and-cuda]~=2.15.0; os_name=='posix'", "2.15"),
        ("requirements.txt", "tensorflow>1.13,!=1.14.0,<2.3", "1.13 to 2.2"),
        ("requirements.txt", "tensorflow==2.0.0b1", "2.0"),
        ("pyproject.toml", '[project]\ndependencies = ["tensorflow-cpu>=2.4"]', "2.4 or later"),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = "^1.14"', "1.14 to 1.15"),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = "~2.4.1"', "2.4"),
        ("requirements.txt", "tensorflow>=1.12.*,<2,!=1.15.*", "1.12 to 1.14"),
        ("requirements.txt", "keras==3.20.1", "2.16 or later"),
        ("setup.py", "setup(install_requires=['six', 'tensorflow==1.*'])", "1.0 to 1.15"),
        ("setup.cfg", "[options]\ninstall_requires =\n  tensorflow<=1.4", "1.0 to 1.4"),
        ("environment.yml", "dependencies:\n  - tensorflow-gpu=1.13.1=h0d30ee6_0", "1.13"),
        ("Pipfile", '[packages]\ntensorflow = {version = "==1.15.5"}', "1.15"),
        ("requirements.txt", "keras>=3.1", "2.16 or later"),
        ("requirements.txt", "Keras==2.12.0\nkeras-tuner==1.4", "2.12"),
        ("requirements.txt", "keras>=2.8,<3", "2.8 to 2.15"),
        ("requirements.txt", "Keras==2.2.4", "1.0 to 1.15"),
        ("requirements.txt", "tf_keras==2.17.0", "2.17"),
        ("requirements.txt", "tensorflow>=2.4\nkeras==3.*", "2.16 or later"),
        ("requirements.txt", "tensorflow==2.15.1\nkeras==3.0.5", "2.15"),
        ("requirements.txt", "tensorflow==1.14\nkeras==2.2.4", "1.14"),
    ],
)
def test_requirement(tmp_path: Path, name: str, text: str | bytes, expected: str) -> None:
    target = open_project(cwd=write(tmp_path, {name: text})).env.tensorflow
    assert (str(target), target.source) == (expected, name)


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "tensorflow-hub==0.4\n# tensorflow==1.4\nmesh-tensorflow==1.1"},
        {"setup.py": 'setup(description="TensorFlow 2 models", keywords=["tensorflow 2"])'},
        {"one/requirements.txt": "tensorflow==1.4", "one/a.py": "", "two/b.py": ""},
    ],
)
def test_not_a_requirement(tmp_path: Path, files: dict[str, str]) -> None:
    assert open_project(cwd=write(tmp_path, files)).env.tensorflow == Target()


def test_alternatives_widen_the_range(tmp_path: Path) -> None:
    files = {"requirements.txt": "tensorflow==1.4", "requirements_gpu.txt": "tensorflow-gpu==1.8"}
    assert str(open_project(cwd=write(tmp_path, files)).env.tensorflow) == "1.4 to 1.8"


@pytest.mark.parametrize(
    ("version", "expected"),
    [("1.15.5", "1.15"), ("2.10", "2.10"), ("1", "1.0 to 1.15"), (">=1.12,<2", "1.12 to 1.15")],
)
def test_setting(version: str, expected: str) -> None:
    assert str(target_from_setting(version)) == expected


@pytest.mark.parametrize("version", ["", "new", "0.12", "1.16", "3.0", ">=2,<1.15"])
def test_impossible_setting(version: str) -> None:
    with pytest.raises(UsageError, match="matches no TensorFlow"):
        target_from_setting(version)
