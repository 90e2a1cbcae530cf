"""A run's version of Python comes from the nearest evidence, and shapes its variables."""

from pathlib import Path

import pytest
from trees import write

from tflint_ckpt.commands.variables import list_variables
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.discovery.opening import open_project

HALVES = """
import math
import tensorflow as tf
tf.get_variable("w", [int(math.ceil(7 / 2))])
"""


def inventory(root: Path, run: str, files: dict[str, str]) -> Inventory:
    project = open_project(overrides=Options(runs=[run]), cwd=write(root, files))
    return list_variables(project, project.runs[0])[0].inventory


@pytest.mark.parametrize(
    ("launcher", "files", "size"),
    [
        ("python", {}, None),
        ("python2.7", {}, 3),
        ("/usr/bin/python3", {"net/old.py": "print 1"}, 4),
        ("python", {"net/old.py": "print 1", "new.py": "f''"}, 3),
        ("python", {"net/old.py": "print 1", "net/new.py": "f''"}, None),
        ("python", {"new.py": "f''"}, 4),
        ("python", {"README.md": "Needs Python 2.7"}, 3),
        ("python", {"README.md": "Needs Python 2.7 or 3.5"}, None),
    ],
)
def test_evidence(tmp_path: Path, launcher: str, files: dict[str, str], size: int | None) -> None:
    found = inventory(tmp_path, f"{launcher} net/train.py", {"net/train.py": HALVES, **files})
    assert list(sizes_of(found.variables[0].shape) or ()) == [size]


@pytest.mark.parametrize(
    ("entries", "name", "certain"),
    [
        ("sizes.items()", "None", False),
        ("[(key, sizes[key]) for key in sizes]", "None", False),
        ("sizes.items()", "key", True),
        ("sorted(sizes.items())", "None", True),
    ],
)
def test_names_that_rest_on_the_order_of_a_dict(
    tmp_path: Path, entries: str, name: str, certain: bool
) -> None:
    source = f"""
        import tensorflow as tf
        sizes = dict(tail=2, head=3)
        for key, size in {entries}:
            tf.Variable(tf.zeros([size]), name={name})
        tf.train.Saver().save(tf.Session(), "model")
    """
    found = inventory(tmp_path, "python2 train.py", {"train.py": source})
    assert [variable.certain for variable in found.variables] == [certain, certain]
