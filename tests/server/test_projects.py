"""Projects that change on disk, lie inside each other, or read each other's files."""

import shutil

import pytest
from lsprotocol import types
from server_client import BROKEN_MODEL, INFER, MODEL, PROJECT, TRAIN
from trees import write

from tflint_ckpt.commands.editing import sessions
from tflint_ckpt.server.diagnostics import publications
from tflint_ckpt.server.editor import OpenText
from tflint_ckpt.server.lenses import lenses, totals
from tflint_ckpt.server.positions import Positions
from tflint_ckpt.server.subject import Subject
from tflint_ckpt.server.workspace import Workspace

HEAD = "import tensorflow.compat.v1 as tf\n"
UNNAMED = f"{HEAD}tf.Variable(0)\ntf.train.Saver()\n"
SETTINGS = "tflint-ckpt.toml"


class Window:
    """The server's parts, without its process or its timers."""

    def __init__(self, root):
        self.root, self.workspace, self.projects = root, Workspace(), sessions.OpenProjects()

    def open(self, name, text=None):
        text = (self.root / name).read_text() if text is None else text
        item = types.TextDocumentItem((self.root / name).as_uri(), "python", 1, text)
        self.workspace.open_text(types.DidOpenTextDocumentParams(item))

    def close(self, name):
        which = types.TextDocumentIdentifier((self.root / name).as_uri())
        self.workspace.close_text(types.DidCloseTextDocumentParams(which))

    def check(self):
        editor = self.workspace.snapshot()
        return editor, self.projects.check(editor.texts, editor.folders)

    def shown(self):
        return sorted(
            (uri.removeprefix(f"{self.root.as_uri()}/"), each.code)
            for uri, published in publications(*self.check()).items()
            for each in published.diagnostics
        )

    def lenses(self, name):
        editor, outcomes = self.check()
        check = outcomes[self.root / name]
        positions = Positions(check.project, editor, check.typed)
        subject = Subject(OpenText(self.root / name), check, positions, outcomes)
        return [lens.command.title for lens in lenses(subject)]


@pytest.fixture
def window(tmp_path):
    return Window(tmp_path.resolve())


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def test_a_folder_without_code_and_its_gitignore_are_watched(window):
    write(window.root, {**PROJECT, "data/notes.txt": ""})
    window.open("model.py")
    assert not window.shown()
    (window.root / "data/new").mkdir()
    assert not window.shown()
    write(window.root, {"data/new/a.py": UNNAMED})
    assert window.shown() == [("data/new/a.py", "CKP101")]
    write(window.root, {"data/.gitignore": "a.py"})
    assert not window.shown()
    write(window.root, {"data/.gitignore": "other.py"})
    assert window.shown() == [("data/new/a.py", "CKP101")]


def test_a_file_that_comes_while_the_project_is_opened_is_noticed(window, monkeypatch):
    write(window.root, {**PROJECT, "more/b.py": ""})
    window.open("model.py")
    with monkeypatch.context() as patch:
        patch.setattr(
            sessions,
            "nested_projects",
            lambda *_: write(window.root, {"more/a.py": UNNAMED}) and (),
        )
        assert not window.shown()
    assert window.shown() == [("more/a.py", "CKP101")]


def test_a_project_inside_another_has_its_own_settings(window):
    write(window.root, {SETTINGS: "", "top.py": "", "sub/a.py": UNNAMED, "sub/b.py": ""})
    window.open("top.py")
    assert window.shown() == [("sub/a.py", "CKP101")]
    write(window.root, {f"sub/{SETTINGS}": 'ignore = ["CKP101"]'})
    assert not window.shown()
    write(window.root, {SETTINGS: 'ignore = ["CKP101"]', f"sub/{SETTINGS}": ""})
    assert window.shown() == [("sub/a.py", "CKP101")]
    window.close("top.py")
    assert not window.shown()


def test_an_edit_reaches_the_project_inside_that_imports_it(window):
    app = {SETTINGS: 'import-path = [".."]', "train.py": TRAIN, "infer.py": INFER}
    write(window.root, {SETTINGS: "", "model.py": MODEL, **inside("app", app)})
    window.open("model.py", BROKEN_MODEL)
    assert window.shown() == [("app/infer.py", "CKP202")]


def test_opening_a_file_of_an_inner_project_hides_no_failure_of_the_outer(window):
    library = f"{HEAD}def load():\n    tf.train.Saver().restore(tf.Session(), 'out/model')\n"
    user = f"{HEAD}from sub.lib import load\ntf.get_variable('weights', [785, 10])\nload()\n"
    files = {SETTINGS: "", "train.py": TRAIN, "use.py": user}
    write(window.root, {**files, **inside("sub", {SETTINGS: "", "lib.py": library})})
    window.open("use.py")
    window.open("sub/lib.py")
    assert window.shown() == [("sub/lib.py", "CKP003"), ("sub/lib.py", "CKP202")]
    assert window.lenses("sub/lib.py") == ["Restore failed", "Restore not verified"]
    assert totals(*window.check()) == {"verified": 0, "failed": 1, "unverified": 1, "error": None}


def test_what_two_folders_share_is_shown_once(window):
    files = {"model.py": BROKEN_MODEL, "train.py": TRAIN, "infer.py": INFER, "a.py": UNNAMED}
    write(window.root, {"top.py": "", **inside("sub", files)})
    window.workspace.add_folders([window.root.as_uri(), (window.root / "sub").as_uri()])
    window.open("top.py")
    window.open("sub/infer.py")
    assert window.shown() == [("sub/a.py", "CKP101"), ("sub/infer.py", "CKP202")]
    assert window.lenses("sub/infer.py") == ["Restore failed"]


@pytest.mark.parametrize(
    ("model", "settings", "link", "module"),
    [
        ("lib/model.py", 'import-path = ["../lib"]', None, "model"),
        ("app/real/model.py", "", ("app/package", "real"), "package.model"),
        ("app/real/model.py", "", ("app/linked.py", "real/model.py"), "linked"),
    ],
    ids=["outside the root", "linked folder", "linked file"],
)
def test_unsaved_text_counts_under_any_name(window, model, settings, link, module):
    infer = INFER.replace("from model", f"from {module}")
    app = {SETTINGS: settings, "train.py": TRAIN, "infer.py": infer}
    write(window.root, {model: MODEL, **inside("app", app)})
    if link:
        (window.root / link[0]).symlink_to(link[1])
    window.open("app/infer.py")
    window.open(model, BROKEN_MODEL)
    assert window.shown() == [("app/infer.py", "CKP202")]
    window.open(model, "\n" + MODEL)
    assert not window.shown()
    window.open(model, BROKEN_MODEL)
    assert window.shown() == [("app/infer.py", "CKP202")]
    window.close(model)
    assert not window.shown()


def test_a_loop_of_links_stops_no_other_file(window):
    write(window.root, {SETTINGS: "", "a.py": UNNAMED})
    (window.root / "loop").symlink_to("loop")
    window.open("loop/b.py", "")
    window.open("a.py")
    assert window.shown() == [("a.py", "CKP101")]


def test_the_folder_that_the_server_started_in_does_not_matter(window, monkeypatch):
    files = {**PROJECT, "model.py": MODEL.replace('"weights"', '"net/weights"')}
    write(window.root, {**inside("app", files), "gone/a": ""})
    monkeypatch.chdir(window.root / "gone")
    shutil.rmtree(window.root / "gone")
    window.open("app/infer.py")
    (finding,) = publications(*window.check())[(window.root / "app/infer.py").as_uri()].diagnostics
    assert "run `tflint-ckpt remap out/model infer.py " in finding.message
