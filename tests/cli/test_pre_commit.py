"""The published hook, driven by the real pre-commit and git."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import yaml
from trees import write

HOOKS = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
TRAIN = """
    import argparse
    import tensorflow as tf
    parser = argparse.ArgumentParser()
    parser.add_argument("--units", type=int, default=8)
    tf.get_variable("weights", [4, parser.parse_args().units])
    tf.train.Saver().save(tf.Session(), "out/model")
"""


def test_a_breaking_commit_is_refused(tmp_path_factory):
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("pre-commit")),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }

    def call(*words, check=True):
        return subprocess.run(words, env=env, capture_output=True, text=True, check=check)

    def commit(files):
        write(Path(), files)
        call("git", "add", ".")
        author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        return call("git", *author, "commit", "-m", "Edit", check=False)

    # Installing the hook in an environment of its own would take a network.
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load(HOOKS.read_text())]
    config = yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]})
    write(Path(), {"train.py": TRAIN, ".pre-commit-config.yaml": config})
    call("git", "init")
    call(sys.executable, "-m", "pre_commit", "install")
    write(Path(), {"README.md": "Train it:\n\n    python train.py --units=16\n"})
    call("tflint-ckpt", "lock")
    assert commit({}).returncode == 0

    for breaking in (
        {"README.md": "Train it:\n\n    python train.py --units=32\n"},
        {"train.py": TRAIN.replace("weights", "kernel")},
    ):
        refused = commit(breaking)
        assert refused.returncode == 1 and "CKP301" in refused.stderr
    assert call("git", "rev-list", "--count", "HEAD").stdout == "1\n"

    call("tflint-ckpt", "lock")
    assert commit({}).returncode == 0
