import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from starts import CHECKPOINTS, PROJECT, start
from trees import write

from tflint_ckpt.cache import observed

LOOKS = ["os.stat", "os.lstat", "os.scandir", "os.listdir", "io.open", "builtins.open"]


@pytest.mark.parametrize(
    "command",
    [
        ["check", "--format=sarif", "--import-path=../site-packages", "infer.py"],
        ["check", "--run=infer.py", "--checkpoint=weights/model.ckpt"],
        ["diff", "tflint-ckpt.lock", "infer.py"],
        ["variables", "weights/model.ckpt-7.meta"],
    ],
)
def test_nothing_looks_at_the_project_unobserved(
    project: Path, command: list[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    write(project, {**PROJECT, "tflint-ckpt.toml": "", "../site-packages/a.dist-info/RECORD": ""})
    shutil.copytree(CHECKPOINTS / "tf1" / "bundle", "weights")
    assert start("lock").code == 0
    looked_at = set()

    def spy(function: Callable[..., Any]) -> Callable[..., Any]:
        def spying(path: Any = ".", *args: Any, **kwargs: Any) -> Any:
            frame = sys._getframe(1)
            while not frame.f_globals["__name__"].startswith("tflint_ckpt") and frame.f_back:
                frame = frame.f_back
            if frame.f_globals is not vars(observed) and not isinstance(path, int):
                looked_at.add(os.path.abspath(path))
            return function(path, *args, **kwargs)

        return spying

    with monkeypatch.context() as patch, observed.observing() as seen:
        for name in LOOKS:
            module, _, function = name.partition(".")
            patch.setattr(name, spy(getattr(sys.modules[module], function)))
        assert start(*command, "--no-cache").code != 2
    noted = {os.path.abspath(subject) for _, subject in seen.answers}
    inside = {path for path in looked_at if project.parent in Path(path).parents}
    assert noted and not inside - noted - {str(project)}


def test_a_file_that_changes_between_two_reads_spoils_the_result() -> None:
    with observed.observing() as seen:
        for text in ("a", "b"):
            Path("file").write_text(text)
            observed.read("file")
    assert not seen.are_complete


def test_a_large_file_is_trusted_by_its_times_only_once_they_are_past(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    Path("large").write_bytes(bytes(2**21))
    with observed.observing() as fresh:
        observed.depend_on("large")
    later = time.time_ns() + 10**10
    monkeypatch.setattr(time, "time_ns", lambda: later)
    with observed.observing() as settled:
        observed.depend_on("large")
    assert not fresh.are_complete
    assert settled.are_complete and observed.still_hold(settled.answers)
    Path("other").write_bytes(b"\1" * 2**21)
    os.replace("other", "large")
    assert not observed.still_hold(settled.answers)


def test_a_link_that_leads_elsewhere_is_a_change() -> None:
    os.symlink("a", "link")
    with observed.observing() as seen:
        observed.real_path("link")
    os.remove("link")
    os.symlink("b", "link")
    assert not observed.still_hold(seen.answers)
