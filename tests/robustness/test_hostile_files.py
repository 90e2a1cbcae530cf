"""Hostile files are dealt with under a cap on time and memory, and the rest is still checked."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import pytest
from trees import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces both caps")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
sys.addaudithook(lambda event, args: event in ("open", "os.scandir", "os.listdir")
    and print("opens", args[0], file=sys.stderr))
from tflint_ckpt.__main__ import start
sys.exit(start())
"""
HEAD = """\
import configparser, copy, glob, itertools, json, math, os, re, sys, tomllib, yaml
import numpy as np
import tensorflow.compat.v1 as tf
"""
MODEL = 'tf.get_variable("w", [{}])\ntf.train.Saver().{}(tf.Session(), "{}")\n'
ROUND_TRIP = MODEL.format(1, "save", "own") + 'tf.train.Saver().restore(tf.Session(), "own")\n'
BYSTANDERS = {
    "other/save.py": HEAD + MODEL.format(2, "save", "other/model"),
    "other/restore.py": HEAD + MODEL.format(3, "restore", "other/model"),
}
FIXTURES = Path(__file__).parents[1] / "checkpoints/fixtures"


def shared(depth: int, pair: str = "[x, x]") -> str:
    return f"x = 1\nfor _ in range({depth}): x = {pair}\n"


HARMLESS = {
    "numbers": "9**9**9; 1 << 10**11; math.factorial(10**8); round(1, -10**9); int('9' * 10**6)",
    "squares": "x = 3\nfor _ in range(99): x *= x",
    "repeats": "[0] * 10**11; 'a' * 10**11; bytes(10**11); 'a'.zfill(10**11); f'{1:9999999999}'",
    "ranges": "list(range(10**11)); list(itertools.product(range(999), repeat=9))",
    "arrays": "np.zeros(10**11).tolist(); tf.unstack(tf.zeros([10**11]))",
    "doubling_string": "s = 'ab'\nwhile len(s): s += s",
    "doubling_text": "s = 'aa'\nfor _ in range(99): s = f'{s}{s}'.replace('a', s)",
    "doubling_list": "x = [1]\nfor _ in range(99): x += x",
    "many_strings": "x = ['a' * 1_900_000 + str(i) for i in range(3000)]",
    "long_text": "str(['a' * 10**6] * 19_000)",
    "endless_loop": "def forever():\n    while True: yield\nlist(forever())\nwhile True: pass",
    "backtracking": "re.match('(a+)+$', 'a' * 60 + 'b')",
    "shared_lists": shared(25) + "str(x); x == copy.deepcopy(x); json.dumps(x)",
    "shared_tuples": shared(60, "(x, x)") + "{x: 1}; tf.nest.flatten(x); tf.Session().run(x)",
    "shared_dicts": shared(60, "{'a': x, 'b': x}") + "y = x if input() else copy.deepcopy(x)",
    "cycle": "x = []\nx.append(x)\nstr(x); x == [x]; json.dumps(x)",
    "documents": """
yaml.safe_load(open("aliases.yaml")); tomllib.loads("a = " + "[" * 10**5)
json.loads("[" * 10**5); yaml.safe_load("[" * 10**5)
""",
}
UNVERIFIED = {
    "recursion": ("def f(): f()\nf()", "the recursion of `f`"),
    "branching": ("def f(n): return f(n + 1) + f(n + 2)\nf(0)", "the recursion of `f`"),
    "endless_model": ("while True: tf.Variable(0)", "without end"),
}
UNREADABLE = {
    "sum": ("x = " + "+".join("1" * 50_000), "too deeply nested"),
    "brackets": ("x = " + "[" * 50_000, "too deeply nested"),
    "statements": ("x = 1\n" * 300_000, "too long"),
    "comparisons": ("x = " + "x<" * 300_000 + "x", "too long"),
    "binary": ("\0", "NUL byte"),
}
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


def run(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", CAPPED, *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=600)


def check(root: Path, *arguments: str) -> tuple[dict[str, str], list[Path]]:
    """The messages by file, and what was opened. The fault in the other files must be found."""
    done = run(write(root, BYSTANDERS), "--format=json", "--no-cache", *arguments)
    lines = done.stderr.splitlines()
    assert done.returncode == 1, [line for line in lines if not line.startswith("opens")]
    document = json.loads(done.stdout)
    messages: dict[str, str] = {}
    for each in document["diagnostics"]:
        messages[each["path"]] = f"{messages.get(each['path'], '')}{each['message']}\n"
    assert "will not fit" in messages.pop("other/restore.py")
    return messages, [Path(os.path.realpath(root / line[6:])) for line in lines]


def scripts(bodies: dict[str, str]) -> dict[str, bytes]:
    return {
        f"{name}/main.py": f"{HEAD}{body}\n{ROUND_TRIP}".encode() for name, body in bodies.items()
    }


@pytest.mark.parametrize("name", HARMLESS)
def test_a_huge_value_is_just_unknown(tmp_path: Path, name: str) -> None:
    files = {**scripts({name: HARMLESS[name]}), "aliases.yaml": ALIASES}
    messages, _ = check(write(tmp_path, files))
    assert messages == {}


@pytest.mark.parametrize("name", [*UNVERIFIED, *UNREADABLE])
def test_the_message_names_the_limit(tmp_path: Path, name: str) -> None:
    body, expected = (UNVERIFIED | UNREADABLE)[name]
    messages, _ = check(write(tmp_path, scripts({name: body})))
    assert expected in messages[f"{name}/main.py"]


def test_documents(tmp_path: Path) -> None:
    loops = "".join(f"for a{i} in 1 2 3 4 5 6 7 8 9; do\n" for i in range(30))
    files = {
        "README.md": "```\npython other/save.py " + "$(a " * 20_000 + "\n```\n" + "`" * 10**5,
        "run.sh": "A=aa\n" + "A=$A$A\n" * 60 + f"{loops}python absent.py $A\n" + "done\n" * 30,
        "Makefile": "".join(f"A{i + 1}=$(A{i})$(A{i})\n" for i in range(60))
        + "all:\n\tpython absent.py $(A60)\n",
        "requirements.txt": "tensorflow" + " " * 500_000 + "x\ntensorflow==" + "9" * 9000,
        "environment.yml": ALIASES,
        "pyproject.toml": "a = " + "9" * 9000,
        ".gitignore": "*a" * 25 + "b\n",
        "a" * 100: "",
        "deep.ipynb": "[" * 10**5,
    }
    # The bystanders' runs are named, since a command that is not read may be the save that fits.
    write(tmp_path, files | BYSTANDERS)
    assert check(tmp_path, "--run=other/save.py", "--run=other/restore.py")[0] == {}
    document = json.loads(run(tmp_path, "--format=json", "--no-cache").stdout)
    notes = [each for each in document["diagnostics"] if "some runs" in each["message"]]
    assert [each["path"] for each in notes] == ["Makefile", "README.md"]
    assert [each["status"] for each in document["restores"]] == ["unverified"]


def test_devices_and_pipes_are_not_opened(tmp_path: Path) -> None:
    body = """
import piped
open("/dev/zero").read(); json.load(open("zero")); np.load("pipe"); tf.train.list_variables("pipe")
tf.train.latest_checkpoint("."); tf.train.import_meta_graph("pipe.meta")
"""
    pipes = ["pipe", "pipe.index", "pipe.meta", "piped.py", "checkpoint", "own.index", "README.md"]
    pipes += ["requirements.txt", "pyproject.toml", ".gitignore"]
    for name in pipes:
        os.mkfifo(tmp_path / name)
    (tmp_path / "zero").symlink_to("/dev/zero")
    _, opened = check(write(tmp_path, scripts({"main": body})))
    assert {Path("/dev/zero"), *(tmp_path / name for name in pipes)}.isdisjoint(opened)


@pytest.mark.parametrize(
    ("name", "cause"), [("bomb.keras", "too costly"), ("link.h5", "link"), ("liar", "truncated")]
)
def test_checkpoints(tmp_path: Path, name: str, cause: str) -> None:
    if name == "bomb.keras":
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("model.weights.h5", bytes(2**20))
            archive.getinfo("model.weights.h5").file_size = 2**31
    elif name == "link.h5":
        os.mkfifo(tmp_path / "pipe")
        with h5py.File(tmp_path / name, "w") as file:
            file["layers"] = h5py.ExternalLink(str(tmp_path / "pipe"), "/")
    else:
        index = (FIXTURES / "tf1/bundle/model.ckpt-7.index").read_bytes()
        handles = (b"\0" + b"\xff" * 8 + b"\x3f") * 2
        (tmp_path / "liar.index").write_bytes(index[:-48] + handles.ljust(40, b"\0") + index[-8:])
    done = run(tmp_path, "variables", name)
    (message,) = (line for line in done.stderr.splitlines() if not line.startswith("opens"))
    assert done.returncode == 2 and cause in message.partition(name)[2], message
    assert "internal" not in message
    messages, _ = check(write(tmp_path, {"main.py": HEAD + MODEL.format(1, "restore", name)}))
    assert "not verified" in messages["main.py"]


def test_nothing_outside_the_project_is_read(tmp_path: Path) -> None:
    outside, root = tmp_path / "outside", tmp_path / "project"
    names = ["secret.py", "sizes.json", "a.npy", "README.md", "requirements.txt", "run.sh"]
    names += ["pyproject.toml", ".gitignore", "a.ipynb", "package/__init__.py"]
    body = f"""
sys.path += ["../outside", "{outside}", "linked"]
import secret, package, linked.secret
for folder in ("../outside", "{outside}", "linked", "."):
    json.load(open(folder + "/sizes.json")); np.load(folder + "/a.npy")
    configparser.ConfigParser().read(folder + "/sizes.json")
    exec(open(folder + "/secret.py").read())
    os.listdir(folder); glob.glob(folder + "/*"); list(os.walk(folder))
os.chdir("../outside"); open("sizes.json").read()
"""
    guide = f"""
        ```sh
        PYTHONPATH=../outside:{outside} python main.py
        python ../outside/secret.py; python linked/secret.py; source ../outside/run.sh
        cd linked; python secret.py
        ```
    """
    write(outside, dict.fromkeys(names, HEAD))
    files = {"main.py": HEAD + body + ROUND_TRIP, "USAGE.md": guide}
    write(root, {**files, "dev-requirements.txt": "-r ../outside/requirements.txt"})
    for path in [*outside.iterdir(), outside]:
        (root / ("linked" if path == outside else path.name)).symlink_to(path)

    _, opened = check(root)
    assert root / "main.py" in opened
    assert [path for path in opened if path.is_relative_to(outside)] == []
    _, opened = check(root, "--import-path=../outside")
    assert outside / "secret.py" in opened


@pytest.mark.parametrize("name", ["tflint-ckpt.toml", "tflint-ckpt.lock"])
def test_our_own_files_may_not_be_links_out_of_the_project(tmp_path: Path, name: str) -> None:
    write(tmp_path, {"secret": "password = 1", "project/main.py": ""})
    (tmp_path / "project" / name).symlink_to("../secret")
    done = run(tmp_path / "project")
    assert done.returncode == 2 and f"{name} cannot be opened" in done.stderr
    assert "secret" not in done.stderr.replace(str(tmp_path), "")
