import os
from pathlib import Path

import pytest
from trees import write

import tflint_ckpt
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.discovery.installation import site_folders

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the environments have POSIX's layout")

SITE = "lib/python3.7/site-packages"
PACKAGES = {
    "tensorflow-1.15.5.dist-info/METADATA": "",
    "bricks/__init__.py": "from bricks.dense import dense\nfrom bricks import broken",
    "bricks/broken.py": "def (",
    "bricks/dense.py": """
        import tensorflow as tf
        def dense(units):
            with tf.variable_scope(None, "Dense"):
                return tf.Variable(tf.zeros([units]))
        """,
    "plain.py": "def units(): return 3",
}
SCRIPT = """
    import tensorflow as tf
    import bricks
    bricks.dense({units})
    tf.train.Saver().{action}(tf.Session(), "model")
    """


def install(prefix: Path, site: str = SITE, program: str = "bin/python") -> Path:
    """An environment whose interpreter leaves a mark if it is ever run."""
    write(prefix / site, PACKAGES)
    write(prefix, {program: f"#!/bin/sh\ntouch {prefix}/executed\n"})
    (prefix / program).chmod(0o755)
    return prefix / program


@pytest.fixture
def project(tmp_path, monkeypatch):
    scripts = {
        "train.py": SCRIPT.format(units=4, action="save"),
        "infer.py": SCRIPT.format(units=5, action="restore"),
    }
    monkeypatch.chdir(write(tmp_path / "project", scripts))
    return tmp_path / "project"


@pytest.mark.parametrize("place", ["../env", ".venv"])
@pytest.mark.parametrize("option", ["python", "import_path"])
def test_findings_point_at_the_call_into_a_library(project, place, option):
    install(project / place)
    where = place if option == "python" else f"{place}/{SITE}"
    report = tflint_ckpt.check(runs=["train.py", "infer.py"], **{option: where})
    [found] = report.diagnostics
    places = {str(each.location) for each in (found, *found.related)}
    assert found.rule == "shape-mismatch"
    assert "infer.py:3" in places
    assert not any("bricks" in place for place in places)
    assert str(report.target) == "1.15"
    assert not (project / place / "executed").exists()


def test_a_library_out_of_reach_is_named(project):
    [listing] = tflint_ckpt.variables("train.py")
    assert [gap.message for gap in listing.inventory.gaps] == ["`bricks.dense` is not modelled"]


def test_a_package_without_tensorflow_is_not_entered(project):
    write(project, {"train.py": SCRIPT.format(units="__import__('plain').units()", action="save")})
    [listing] = tflint_ckpt.variables("train.py", python=install(project.parent / "env"))
    assert [gap.message for gap in listing.inventory.gaps] == ["`plain.units` is not modelled"]


def test_a_virtual_environment_may_include_its_base(tmp_path):
    base, own = install(tmp_path / "base"), install(tmp_path / "env")
    settings = f"home = {base.parent}\ninclude-system-site-packages = true\n"
    write(tmp_path / "env", {"pyvenv.cfg": settings})
    assert site_folders(str(own), tmp_path) == [tmp_path / "env" / SITE, tmp_path / "base" / SITE]


def test_a_shared_prefix_gives_the_interpreters_own_version(tmp_path):
    install(tmp_path, "lib/python3.10/site-packages", "bin/python3.10")
    (tmp_path / "bin/python").symlink_to(install(tmp_path, program="bin/python3.7"))
    assert site_folders(str(tmp_path), tmp_path) == [tmp_path / SITE]


def test_a_pyenv_shim_follows_the_version_file(tmp_path, monkeypatch):
    monkeypatch.delenv("PYENV_VERSION", raising=False)
    shim = install(tmp_path, "unused", "shims/python")
    install(tmp_path / "versions/3.7.9")
    write(tmp_path, {".python-version": "3.7.9\n"})
    assert site_folders(str(shim), tmp_path) == [tmp_path / "versions/3.7.9" / SITE]


def test_an_interpreter_without_packages_is_refused(project):
    with pytest.raises(UsageError, match="has no site-packages"):
        tflint_ckpt.check(python=install(project.parent / "env", "elsewhere"))
