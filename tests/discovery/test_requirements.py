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
        ("requirements.txt", "tensorflow>2.4.0,<2.4.3", "2.4"),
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


_PACKAGE = '[[package]]\r\nname = "{}"\r\nversion = "{}"\r\n\r\n'
_LOCK = _PACKAGE.format("keras", "3.3.3") + _PACKAGE.format("tensorflow", "2.16.2")
_PIPFILE_LOCK = """{"default": {
  "keras": {
    "hashes": ["sha256:0"],
    "version": "==3.3.3"
  },
  "tensorflow": {"version": "==2.16.2"}
}}"""
_PINS = "tensorflow==2.16.2\nkeras==3.3.3"


@pytest.mark.parametrize(
    "files",
    [
        *(
            {name: _LOCK, "requirements.in": "tensorflow>=2"}
            for name in ("poetry.lock", "uv.lock", "pdm.lock")
        ),
        {"Pipfile.lock": _PIPFILE_LOCK},
        {"requirements.txt": "-r deps/a.txt", "deps/a.txt": "-r b.txt", "deps/b.txt": _PINS},
        {"requirements.txt": "tensorflow>=2\n-c pins.txt\n-r requirements.txt", "pins.txt": _PINS},
        {"conda.yaml": "dependencies:\n- tensorflow=2.16\n- pip:\n  - keras==3.3.3"},
        {"Dockerfile": "FROM tensorflow/tensorflow:2.16.2\nRUN pip install \\\n 'keras==3.3.3'"},
        {"Dockerfile": "ARG V=2.16.2\nRUN pip3 install -U tensorflow==${V} keras==3.3.3 && ls"},
        {
            "Dockerfile": "FROM tensorflow/tensorflow:2.4.1\nRUN pip install -r p",
            "p": _PINS,
        },
    ],
)
def test_both_versions_are_read(tmp_path: Path, files: dict[str, str]) -> None:
    env = open_project(cwd=write(tmp_path, files)).env
    assert (str(env.tensorflow), str(env.keras)) == ("2.16", "3.3")


@pytest.mark.parametrize(
    ("text", "keras"),
    [
        ("tensorflow==2.18.0", "3.5 or later"),
        ("tensorflow==2.12.0", "2.12"),
        ("tensorflow==1.15.5", "1.0 to 2.3"),
        ("tensorflow==2.15.1\nkeras==3.0.5", "3.0"),
        ("tensorflow==2.11.1\nKeras==2.2.4", "2.11"),
    ],
)
def test_the_keras_beside_a_tensorflow(tmp_path: Path, text: str, keras: str) -> None:
    assert str(open_project(cwd=write(tmp_path, {"requirements.txt": text})).env.keras) == keras
