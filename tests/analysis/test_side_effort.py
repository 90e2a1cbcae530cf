"""Beside named runs, the files that they do not import get little effort."""

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.analysis import runner
from tflint_ckpt.cli import main
from tflint_ckpt.interpreter import limits

HELPER = "import tensorflow as tf\ndef make(config):\n    return tf.get_variable('w', [config.n])\n"
FILES = {
    "main.py": "import used, tensorflow as tf\ntf.Variable(0., name='v')\n",
    "used.py": HELPER,
    "apart.py": HELPER,
}


@pytest.mark.parametrize(("effort", "is_read"), [(0, False), (limits.SIDE_EFFORT, True)])
def test_only_imported_files_are_read_beyond_it(effort, is_read, tmp_path, monkeypatch):
    read, unreached = set(), runner.Runner.unreached

    def noting(self, path, *args, **kwargs):
        read.add(path)
        return unreached(self, path, *args, **kwargs)

    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(limits, "SIDE_EFFORT", effort)
    monkeypatch.setattr(runner.Runner, "unreached", noting)
    result = CliRunner().invoke(main, ["check", "--run", "main.py"])
    assert result.exit_code == 0 and "budget" not in result.output, result.output
    assert "used.py" in read and ("apart.py" in read) is is_read
