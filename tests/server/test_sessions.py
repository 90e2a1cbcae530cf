"""What is kept between analyses, and how one is abandoned."""

from threading import Event

import pytest
from server_client import BROKEN_MODEL, PROJECT
from trees import write

from tflint_ckpt.commands.editing import sessions
from tflint_ckpt.core.cancellation import Cancelled, cancellable
from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.evaluation.evaluator import Evaluator
from tflint_ckpt.server.client import Client
from tflint_ckpt.server.editor import Editor
from tflint_ckpt.server.positions import Positions


@pytest.fixture
def check(tmp_path):
    root, kept = write(tmp_path.resolve(), PROJECT), sessions.OpenProjects()

    def check(text, **others):
        texts = {"model": text, **others}
        documents = {root / f"{name}.py": each for name, each in texts.items()}
        return kept.check(documents, [])[root / "model.py"]

    return check


def test_only_what_changed_is_done_again(check, tmp_path):
    first = check(PROJECT["model.py"])
    write(tmp_path, {".model.py.swp": ""})
    assert check(PROJECT["model.py"], infer=PROJECT["infer.py"]) is first
    assert check(PROJECT["model.py"]) is first
    before = dict(first.analysis.project.sources.parsed)
    after = check(BROKEN_MODEL).analysis.project.sources.parsed
    assert [path for path in before if after[path] is not before[path]] == ["model.py"]


def test_a_save_interprets_nothing_again(check, tmp_path, monkeypatch):
    before = check(BROKEN_MODEL)
    write(tmp_path, {"model.py": BROKEN_MODEL})
    monkeypatch.setattr(Evaluator, "step", lambda rt: pytest.fail("a run was not reused"))
    after = check(BROKEN_MODEL)
    assert after is not before and after.findings == before.findings


def test_only_a_file_in_use_has_its_last_good_text_analysed(check):
    check(BROKEN_MODEL, notes="x = 1")
    half_typed = check(BROKEN_MODEL + "(", notes="x = (")
    assert [each.code for each in half_typed.findings] == ["CKP202"]
    assert [each.location.path for each in half_typed.syntax_errors] == ["model.py"]
    assert check(BROKEN_MODEL + "((").findings == half_typed.findings


@pytest.mark.parametrize(("encoding", "start"), [("utf-8", 14), ("utf-16", 11), ("utf-32", 10)])
def test_columns_in_each_encoding(check, encoding, start):
    project = check("s = 'é😀'; x = 1").typed
    positions = Positions(project, Editor({}, {}, Client(encoding)), project)
    assert positions.range(Location.point("model.py", 1, 11)).start.character == start


def test_a_run_stops_soon_after_it_is_cancelled(check, monkeypatch):
    cancel, step, seen = Event(), Evaluator.step, []

    def counted(rt):
        seen.append(rt.steps)
        if rt.steps == 1000:
            cancel.set()
        step(rt)

    text = BROKEN_MODEL + "for i in range(1000):\n    tf.get_variable(f'v{i}', [1])\n"
    check(PROJECT["model.py"])
    monkeypatch.setattr(Evaluator, "step", counted)
    with pytest.raises(Cancelled):
        cancellable(cancel, lambda: check(text))
    assert max(seen) < 1500
    assert [finding.code for finding in check(text).findings] == ["CKP201"]


def test_a_crash_becomes_a_message(check, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sessions, "analyse", lambda *arguments: 1 / 0)
        assert "internal error" in check("").message
    assert [finding.code for finding in check(BROKEN_MODEL).findings] == ["CKP202"]
