"""What the probe reports. None of this needs TensorFlow."""

import sys

from tflint_ckpt.trace import records
from tflint_ckpt.trace.probe.recorder import Recorder


def test_a_restore_in_a_loop_is_reported_once_for_every_path(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    channel = tmp_path / "records"
    channel.touch()
    recorder = Recorder({"expected": [], "records": str(channel)})
    paths = [f"fold{number}/model" for number in range(100)]
    for path in paths * 2:
        entries = [("weights", None, [3], "float32")]
        recorder.transfer("restore", "name", tmp_path / path, entries, site=["main.py", 1])
    trace = records.read(records.parse(channel.read_bytes()), tmp_path, "main.py")
    assert [each.transfer.path for each in trace.transfers] == paths
