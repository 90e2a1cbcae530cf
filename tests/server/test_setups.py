"""The set-ups of docs/editors.md, as they are written there."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from server_client import PROJECT
from trees import write

HERE = Path(__file__).parent
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
UNNAMED = "import tensorflow.compat.v1 as tf\ns = 'é😀'; tf.Variable(0)\ntf.train.Saver()\n"


def documented(language):
    page = (HERE.parents[1] / "docs" / "editors.md").read_text(encoding="utf-8")
    return re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1]


def run(command, folder, **variables):
    environment = {**os.environ, "PATH": PATH, **variables}
    return subprocess.run(
        command, cwd=folder, env=environment, input="", capture_output=True, text=True, timeout=300
    )


def has_neovim():
    probe = ["nvim", "--clean", "--headless", "+if !has('nvim-0.11') | cquit | endif", "+quit"]
    return shutil.which("nvim") is not None and run(probe, HERE).returncode == 0


def test_neovim(tmp_path):
    if not has_neovim():
        pytest.skip("Neovim 0.11 or later is not on PATH")
    write(tmp_path, {"init.lua": documented("lua")})
    root = write(tmp_path / "project", {**PROJECT, "unnamed.py": UNNAMED})
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    command = ["nvim", "--headless", "-u", "../init.lua", "model.py", "-S", HERE / "neovim.lua"]
    done = run(command, root, **homes)
    assert done.returncode == 0, done.stdout + done.stderr
    seen = json.loads(done.stdout)
    assert seen["error"] == ["infer.py", 4]
    assert "weights  [785,10]" in seen["hover"]
    assert seen["fixed"] == "s = 'é😀'; tf.Variable(0, name=\"Variable\")"
