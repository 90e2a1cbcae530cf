"""The interpreters with real TensorFlow that live tests run on.

A test that takes `tf_python` runs once for each version. To narrow that:

    @pytest.mark.tensorflow("2.15", "newest")
"""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

VARIABLES = {
    "1.15": "TFLINT_CKPT_TF115",
    "2.15": "TFLINT_CKPT_TF215",
    "newest": "TFLINT_CKPT_TF_NEWEST",
}


@dataclass(frozen=True)
class TensorFlowPython:
    python: Path
    version: str


@pytest.fixture(scope="session", params=VARIABLES)
def tf_python(request: pytest.FixtureRequest) -> TensorFlowPython:
    return _find(request.param)


@pytest.fixture(scope="session")
def tf_pythons() -> dict[str, Path]:
    """All of them, for a test that takes a file from one version to another."""
    return {version: _find(version).python for version in VARIABLES}


def _find(version: str) -> TensorFlowPython:
    variable = VARIABLES[version]
    if command := os.environ.get(variable):
        python = shutil.which(command)
        if python is None:
            pytest.fail(f"{variable} is {command}, which is not a program", pytrace=False)
        # Resolving the link would leave the virtual environment.
        return TensorFlowPython(Path(python).absolute(), version)
    if version == "newest" and find_spec("tensorflow"):
        return TensorFlowPython(Path(sys.executable), version)

    reason = f"set {variable} to a Python with TensorFlow ({version})"
    if os.environ.get("TFLINT_CKPT_REQUIRE_LIVE") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def temporary_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keeps the tests out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFLINT_CKPT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup() -> None:
    """Importing TensorFlow 2 sets this, and would make a later test's TensorFlow 1 run eagerly."""
    os.environ.pop("TF2_BEHAVIOR", None)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "tensorflow(*versions): the only versions of `tf_python` that a test is for"
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    config.hook.pytest_deselected(items=[item for item in items if not _applies(item)])
    items[:] = filter(_applies, items)


def _applies(item: pytest.Item) -> bool:
    marker = item.get_closest_marker("tensorflow")
    if marker is None:
        return True
    callspec = getattr(item, "callspec", None)
    version = callspec.params.get("tf_python") if callspec else None
    if version is None or not marker.args or not set(marker.args) <= VARIABLES.keys():
        raise pytest.UsageError(
            f"{item.nodeid}: the tensorflow marker needs the tf_python fixture, "
            f"and versions among {', '.join(VARIABLES)}"
        )
    return version in marker.args
