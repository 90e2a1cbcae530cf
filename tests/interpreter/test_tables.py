"""A list that a function computes from nothing is shared between runs."""

import pytest
from snippets import interpret, native_result
from trees import write

import tflint_ckpt
from tflint_ckpt.interpreter.evaluation import tables

LABELS = """
def labels():
    found = []
    for row in range({rows}):
        for column in [c for c in range(30)]:
            found.append({item})
    return found
"""
MODEL = """
import tensorflow as tf
from table import labels
w, session = tf.get_variable("w", [len(labels())]), tf.Session()
"""
SAVE = 'session.run(tf.global_variables_initializer())\ntf.train.Saver().save(session, "m")'
RESTORE = 'tf.train.Saver().restore(session, "m")'


def test_it_is_computed_once_for_all_runs(tmp_path, monkeypatch):
    computed, compute = [], tables._compute

    def noted(*args):
        computed.append(compute(*args))
        return computed[-1]

    monkeypatch.setattr(tables, "_compute", noted)
    table = LABELS.format(rows=30, item='f"{row}-{column}"')
    files = {"table.py": table, "train.py": MODEL + SAVE, "use.py": MODEL + RESTORE}
    monkeypatch.chdir(write(tmp_path, files))
    report = tflint_ckpt.check(tensorflow_version="1.15", no_cache=True)
    assert [restore.status.value for restore in report.restores] == ["verified"]
    assert [len(table.items) for table in computed] == [900]


def test_a_summarized_one_is_known_as_far_as_in_the_run_itself(monkeypatch):
    source = """
def labels():
    found = []
    for plane in range(12):
        for row in range(10):
            for column in range(50):
                found.append(f"cell{plane}-{row}-{column}")
    return found
result = labels()
"""

    def known(outcome):
        items, rest, _ = outcome.result.content
        return [item.plain() for item in items], vars(rest), outcome.result.lacks_identity

    recalled = interpret(source)
    assert all(recalled.rt.context.tables.values())
    monkeypatch.setattr(tables, "recall", lambda *args: None)
    assert known(recalled) == known(interpret(source))


@pytest.mark.parametrize(
    ("item", "between"),
    [
        ("row + column", "first.append(1)"),
        ("[row]", "first[0].append(1)"),
        ("row + offset", "offset = 2"),
        ("row + c", "c = 2"),
        ("abs(row)", "abs = str"),
    ],
)
def test_each_call_gives_what_python_does(item, between):
    calls = f"offset = c = 1\nfirst = labels()\n{between}\nresult = first, labels()"
    source = LABELS.format(rows=30, item=item) + calls
    assert interpret(source).result.plain() == native_result(source)
