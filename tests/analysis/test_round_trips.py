"""A library's loader is judged as its unit tests use it."""

import pytest
from trees import write

import tflint_ckpt

LIBRARY = """\
import keras
def build(units=4):
    return keras.Sequential([keras.Input((3,)), keras.layers.Dense(units)])
def restore_into(model, path):
    model.load_weights(path)
"""
HEAD = "import os, tempfile, unittest\nimport pytest\nimport tensorflow as tf\nimport zoo\n"
TRIP = "zoo.build({0}).save_weights(path); zoo.restore_into(zoo.build({1}), path)"
SAME = TRIP.format(2, 2)
IN_TMP_PATH = "path = tmp_path / 'm.weights.h5'"


@pytest.fixture
def verified(tmp_path, monkeypatch):
    def run(test, conftest=""):
        files = {"zoo.py": LIBRARY, "tests/test_zoo.py": f"{HEAD}{test}\n"}
        write(tmp_path, files | {"tests/conftest.py": f"import pytest, zoo\n{conftest}\n"})
        monkeypatch.chdir(tmp_path)
        report = tflint_ckpt.check(tensorflow_version="2.18", select=["CKP2"])
        assert not report.diagnostics
        return [each.assumes for each in report.restores if each.status.value == "verified"]

    return run


@pytest.mark.parametrize(
    "test",
    [
        f"def test_it(tmp_path):\n {IN_TMP_PATH}; {SAME}",
        f"def test_it():\n path = tempfile.mkdtemp() + '/m.weights.h5'; {SAME}",
        "def test_it():\n with tempfile.TemporaryDirectory() as d:\n"
        f"  path = os.path.join(d, 'm.weights.h5'); {SAME}",
        "def test_it():\n with tempfile.NamedTemporaryFile(suffix='.weights.h5') as f:\n"
        f"  path = f.name; {SAME}",
        "@pytest.mark.parametrize('a, b', [(5, 5)])\n"
        f"def test_it(tmp_path, a, b):\n {IN_TMP_PATH}; {TRIP.format('a', 'b')}",
        "@pytest.fixture\ndef path(tmp_path):\n yield tmp_path / 'm.weights.h5'\n"
        f"def test_it(path):\n {SAME}",
    ],
)
def test_a_function(verified, test):
    assert verified(test) == [("it is used as in `test_it`",)]


@pytest.mark.parametrize("base", ["unittest.TestCase", "tf.test.TestCase"])
def test_a_method_after_its_set_up(verified, base):
    test = (
        f"class T({base}):\n def setUp(self):\n  super().setUp(); self.units = 7\n"
        " def test_it(self):\n  path = tempfile.mkdtemp() + '/m.weights.h5'\n"
        f"  with self.subTest(a=1): {TRIP.format('self.units', 7)}; self.assertTrue(path)"
    )
    assert verified(test) == [("it is used as in `T.test_it`",)]


def test_parameters_of_absl(verified):
    test = (
        "from absl.testing import parameterized\nfrom keras.src import testing\n"
        "class T(testing.TestCase, parameterized.TestCase):\n"
        " @parameterized.named_parameters(('small', 2), ('large', 9))\n"
        " def test_it(self, units):\n"
        f"  path = self.get_temp_dir() + '/m.weights.h5'; {TRIP.format('units', 2)}"
    )
    assert verified(test) == [("it is used as in `T.test_it`",)]


def test_a_fixture_of_conftest(verified):
    test = f"def test_it(tmp_path, units):\n {IN_TMP_PATH}; {TRIP.format('units', 6)}"
    assert verified(test, "@pytest.fixture\ndef units(): return 6")


@pytest.mark.parametrize(
    "test",
    [
        f"def test_it(tmp_path):\n {IN_TMP_PATH}\n"
        f" with pytest.raises(ValueError): {TRIP.format(2, 3)}",
        f"@pytest.mark.skip\ndef test_it(tmp_path):\n {IN_TMP_PATH}; {SAME}",
        f"def test_it(tmp_path, monkeypatch):\n {IN_TMP_PATH}; {SAME}",
        "def test_it():\n zoo.build().save_weights(tempfile.mkdtemp() + '/m.weights.h5')\n"
        " zoo.restore_into(zoo.build(), tempfile.mkdtemp() + '/m.weights.h5')",
    ],
    ids=["misfit", "skipped", "unknown fixture", "another folder"],
)
def test_what_proves_nothing(verified, test):
    assert verified(test) == []
