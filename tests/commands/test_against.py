"""`check --against`: what the old side is, and what is made of the edits since."""

import json
from pathlib import Path

import pytest
from repositories import commit, git
from starts import start
from trees import write

import tflint_ckpt
from tflint_ckpt.analysis import runner
from tflint_ckpt.analysis.lock import old_entries
from tflint_ckpt.commands.editing.sessions import OpenProjects
from tflint_ckpt.server.client import Client
from tflint_ckpt.server.diagnostics import publications
from tflint_ckpt.server.editor import Document, Editor

MODEL = 'import tensorflow as tf\ndef build(units=4):\n    tf.get_variable("w", [3, units])\n'
WIDER = MODEL.replace("[3,", "[5,")
TRAIN = """\
import argparse
import tensorflow as tf
import model
parser = argparse.ArgumentParser()
parser.add_argument("--units", type=int, default=4)
model.build(parser.parse_args().units)
tf.train.Saver().save(tf.Session(), "out/m")
"""
PROJECT = {"model.py": MODEL, "train.py": TRAIN}
OTHER = 'import tensorflow as tf\ntf.get_variable("v", [])\ntf.train.Saver().save(None, "o")\n'
SETTINGS = "tflint-ckpt.toml"
BROKEN, HELD = (["CKP301"], ["broken"]), ([], ["held"])


def report(*arguments, against="main"):
    outcome = start("check", f"--against={against}", "--format=json", *arguments)
    assert outcome.code != 2 and not outcome.err, outcome.err
    return json.loads(outcome.out)


def judged(*arguments, against="main"):
    """The codes about the old checkpoints, and what became of each."""
    found = report("--select=CKP301,CKP003", *arguments, against=against)
    (compared,) = found["against"]
    statuses = sorted(each["status"] for each in compared["checkpoints"])
    return [each["code"] for each in found["diagnostics"]], statuses


def named(command, name="fit"):
    return {SETTINGS: f'[runs.{name}]\ncommand = "{command}"\n'}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param({}, {"model.py": WIDER}, BROKEN, id="a wider variable"),
        pytest.param({}, {"model.py": f"x = 1\n{MODEL}"}, HELD, id="a harmless edit"),
        pytest.param({}, {"other.py": OTHER}, HELD, id="a new script"),
        pytest.param({}, {"train.py": None}, ([], ["not-compared"]), id="a deleted script"),
        pytest.param(dict.fromkeys(PROJECT, "import tensorflow"), PROJECT, ([], []), id="no save"),
        pytest.param({}, {"train.py": None, "fit.py": TRAIN}, HELD, id="a moved script"),
        pytest.param(
            {},
            {"train.py": None, "model.py": None, "src/net.py": WIDER}
            | {"src/fit.py": TRAIN.replace("import model", "import net as model")},
            BROKEN,
            id="moved and edited",
        ),
        pytest.param(
            {"model.py": None, "model/__init__.py": "from .net import *", "model/net.py": MODEL},
            {"model/__init__.py": None, "model/net.py": None, "model.py": WIDER},
            BROKEN,
            id="a deleted folder",
        ),
        pytest.param(
            {},
            {"model.py": None, "model/__init__.py": WIDER},
            BROKEN,
            id="a new folder",
        ),
        pytest.param(
            {"README.md": "```\npython train.py --units 4\n```"},
            {"README.md": "```\npython train.py --units 8\n```", "model.py": WIDER},
            BROKEN,
            id="the old README",
        ),
        pytest.param(
            {}, {"README.md": "```\npython train.py --units 8\n```"}, HELD, id="a first README"
        ),
        pytest.param({}, named("train.py --units 8"), HELD, id="first settings"),
        pytest.param(named("train.py --units 8"), named("train.py --units 9"), BROKEN, id="a run"),
        pytest.param(
            named("train.py --units 8"),
            named("train.py --units 8", "renamed") | {"model.py": WIDER},
            BROKEN,
            id="a renamed run",
        ),
        pytest.param(
            {SETTINGS: "select = ["},
            {SETTINGS: "", "model.py": WIDER},
            BROKEN,
            id="damaged old settings",
        ),
        pytest.param(
            {"model.py": MODEL.replace("[3,", "[int(open('n').read()),"), "n": "3"},
            {"n": "5"},
            BROKEN,
            id="a data file",
        ),
        pytest.param(
            {},
            {"model.py": f"{MODEL}    import sonnet\n    sonnet.Linear(2)(tf.zeros([1, 2]))\n"},
            (["CKP003"], ["not-compared"]),
            id="a new gap",
        ),
    ],
)
def test_edits(old, new, expected):
    commit({name: text for name, text in (PROJECT | old).items() if text is not None})
    for name in (name for name, text in new.items() if text is None):
        git("rm", name)
    write(Path(), {name: text for name, text in new.items() if text is not None})
    assert judged() == expected
    git("add", "--all")
    assert judged("--no-cache") == expected


def test_the_repair_of_a_syntax_error_is_no_break():
    train = TRAIN.replace("import model", 'import model\ntf.get_variable("first", [])')
    commit({"train.py": train, "model.py": f"{MODEL}def ("})
    write(Path(), {"model.py": MODEL})
    codes, statuses = judged()
    assert not codes and set(statuses) == {"not-compared"}
    assert "not compared: model.py: at main, model.py:4" in start("--against=main").out


def test_both_sides_see_an_untracked_file():
    model = MODEL.replace("[3,", "[int(open('n').read()),")
    commit(PROJECT | {"model.py": model})
    write(Path(), {"n": "3", "model.py": model.replace("units])", "units + 1])")})
    assert "[3,4]" in start("--against=main").out
    write(Path(), {"n": "7"})
    assert "[7,4]" in start("--against=main").out


@pytest.mark.parametrize(
    ("old", "new", "holds"), [("==2.15.0", "==2.18.0", False), (">=2.4", "==2.15.0", True)]
)
def test_another_release_counts_only_when_the_ranges_share_none(old, new, holds):
    train = """
        from tensorflow import keras
        model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2)])
        model.save_weights("m.weights.h5" if keras.__version__ > "3" else "m.h5")
    """
    commit({"train.py": train, "requirements.txt": f"tensorflow{old}"})
    write(Path(), {"requirements.txt": f"tensorflow{new}"})
    (compared,) = report()["against"]
    assert compared["affected"] is not holds


def test_a_library_is_followed_to_its_new_module():
    zoo = """
        import keras
        def small():
            return keras.Sequential([keras.Input((3,)), keras.layers.Dense(4)])
    """
    commit({"zoo/__init__.py": "", "zoo/nets.py": zoo})
    git("mv", "zoo/nets.py", "zoo/models.py")
    write(Path(), {"zoo/models.py": zoo.replace("(4)", "(5)")})
    assert judged() == BROKEN
    write(Path(), {"zoo/models.py": zoo.replace("small", "tiny").replace("(4)", "(4), other")})
    assert judged() == ([], ["not-compared"])


def test_a_guard_may_name_what_the_revision_lacks():
    commit(PROJECT)
    write(Path(), {"net.py": MODEL.replace("build", "new"), SETTINGS: 'guard = ["net.new"]'})
    assert judged() == HELD


def test_a_given_run_is_followed_back():
    commit(PROJECT)
    git("mv", "train.py", "fit.py")
    write(Path(), {"model.py": WIDER, "other.py": OTHER})
    assert judged("--run=fit.py --units 8") == BROKEN
    assert judged("--run=other.py") == ([], [])


def test_a_lock_and_a_revision_give_one_finding():
    commit(PROJECT)
    start("lock")
    write(Path(), {"model.py": WIDER})
    assert judged() == BROKEN
    start("lock")
    assert judged() == BROKEN


def test_files_and_baselines_select_findings_as_for_the_lock():
    commit(PROJECT | {"other.py": OTHER})
    write(Path(), {"model.py": WIDER})
    assert judged("train.py")[0] == ["CKP301"] and not judged("other.py")[0]
    start("--against=main", "--baseline=accepted.json", "--update-baseline")
    assert not judged("--baseline=accepted.json")[0]


def test_the_setting_and_the_api():
    commit(PROJECT)
    write(Path(), {"model.py": WIDER})
    assert "CKP301" in {each.code for each in tflint_ckpt.check(against="main").diagnostics}
    write(Path(), {SETTINGS: 'against = "main"'})
    outcome = start()
    assert outcome.code == 1 and "Against main (" in outcome.out and "): 1 broken." in outcome.out


def test_each_project_is_judged_under_its_own_settings(monkeypatch):
    inner = {"a/train.py": TRAIN, f"a/{SETTINGS}": 'import-path = ["../shared"]'}
    commit(inner | {"shared/model.py": MODEL})
    write(Path(), {"shared/model.py": WIDER, f"new/{SETTINGS}": "", "new/other.py": OTHER})
    commit({"other.py": OTHER}, "clone", "--initial-branch=trunk")
    codes, statuses = judged()
    assert codes == ["CKP301"] and statuses.count("broken") == 1
    monkeypatch.chdir("a")
    assert judged() == BROKEN


def test_an_answer_is_repeated_only_until_the_branch_moves():
    commit(PROJECT)
    write(Path(), {"model.py": WIDER})
    first, second = start("--against=main"), start("--against=main")
    assert first == second and second.was_cached and first.code == 1
    commit({})
    assert start("--against=main").code == 0


def test_only_what_has_changed_is_read_again(monkeypatch):
    commit(PROJECT | {"other.py": OTHER, "README.md": "A model.", "tool.py": "x = 1"})
    start()
    scripts, interpret, record = [], runner.interpret, old_entries._record

    def counted(context, command, *args, **kwargs):
        scripts.append(command.script)
        return interpret(context, command, *args, **kwargs)

    monkeypatch.setattr(runner, "interpret", counted)
    monkeypatch.setattr(old_entries, "_record", None)
    write(Path(), {"README.md": "A good model.", "tool.py": "x = 2", "notes.py": ""})
    assert not report()["against"][0]["affected"] and not scripts

    monkeypatch.setattr(old_entries, "_record", record)
    write(Path(), {"model.py": WIDER})
    assert judged() == (["CKP301"], ["broken", "held"]) and set(scripts) == {"train.py"}

    monkeypatch.setattr(old_entries, "_record", None)
    write(Path(), {"model.py": f"x = 1\n{MODEL}"})
    assert judged() == ([], ["held", "held"])


def test_an_editor_shows_the_break_until_it_is_committed():
    commit(PROJECT | {SETTINGS: 'against = "main"\nignore = ["CKP103"]'})
    kept, model = OpenProjects(), Path("model.py").resolve()

    def codes(text):
        return [each.code for each in kept.check({model: text}, [])[model].findings]

    assert [codes(text) for text in (MODEL, WIDER, MODEL)] == [[], ["CKP301"], []]
    write(Path(), {"model.py": WIDER})
    assert [codes(text) for text in (MODEL, WIDER)] == [[], ["CKP301"]]
    commit({})
    assert codes(WIDER) == []


def test_an_editor_goes_on_without_an_unknown_revision():
    commit(PROJECT | {SETTINGS: 'against = "release"\nignore = ["CKP103"]'})
    kept, model = OpenProjects(), Path("model.py").resolve()

    def messages():
        document = Document(model.as_uri(), 1, f"{WIDER}    tf.Variable(0.0)\n")
        editor = Editor({model: document}, {}, Client())
        (published,) = publications(editor, kept.check(editor.texts, [])).values()
        return [each.code or each.message for each in published.diagnostics]

    assert messages() == ["cannot check against 'release': there is no such revision", "CKP101"]
    git("branch", "release")
    assert set(messages()) == {"CKP101", "CKP301"}
