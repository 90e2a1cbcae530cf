"""No secret gets into the lock or the baseline, or out of an older one."""

import hashlib
import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main

LOCK = Path("tflint-ckpt.lock")
SECRET = "MADE_UP_xyzzy"
TRAIN = """
    import argparse, json, os, sys
    import tensorflow as tf
    parser = argparse.ArgumentParser()
    parser.add_argument("--units", type=int, default=4)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--key", required=%s)
    args = parser.parse_args()
    width = 2
    if args.large:
        width = 512
    tf.get_variable("w", [args.units, width])
    path = "out/m"
    %s
    tf.train.Saver().save(tf.Session(), path)
"""
OLDER = f"""
    version = 1
    [[checkpoint]]
    runs = ["train.py"]
    name = "m?sig={SECRET}"
    basis = "%s"
    matching = "name"
    settings = {{ "--key" = "{SECRET}", "--units" = 8 }}
    gaps = ["the program does not recognise `--other={SECRET} --more {SECRET}`"]
    variables = [
      {{ key = "gated", shape = [], dtype = "float32", role = "weight" }},
      {{ key = "w", shape = [8, 2], dtype = "float32", role = "weight" }},
    ]
    [end]
"""
GATED = 'if args.key: tf.get_variable("gated", [])'


def run(*args):
    return CliRunner().invoke(main, args)


def lock_findings():
    found = json.loads(run("--select=CKP301,CKP003", "--format=json").stdout)["diagnostics"]
    return [each["code"] for each in found]


def grow():
    Path("train.py").write_text(Path("train.py").read_text().replace("width]", "width, 1]"))


@pytest.mark.parametrize("where", ["option", "script"])
@pytest.mark.parametrize(
    ("required", "use", "value"),
    [
        (True, "", SECRET),
        (True, GATED, SECRET),
        (False, GATED, SECRET),
        (False, "if not args.key: sys.exit(1)", SECRET),
        (False, "if args.key is None: raise ValueError", SECRET),
        (False, "assert args.key", SECRET),
        (False, "if not os.environ.get('KEY'): raise ValueError", SECRET),
        (False, "if os.environ['KEY']: tf.get_variable('gated', [])", SECRET),
        (False, "if args.key == 'none': sys.exit(1)", SECRET),
        (False, "if args.key != 'none': tf.get_variable('gated', [])", SECRET),
        (False, "if args.key.startswith('MADE'): tf.get_variable('gated', [])", SECRET),
        (True, "tf.get_variable('v', [json.loads(args.key)['n']])", f'{{"n":2,"k":["{SECRET}"]}}'),
        (True, "tf.get_variable('v', [int(args.key[2])])", f"n=2,auth=Bearer {SECRET}"),
        (True, "tf.get_variable('v', [len(args.key.split(',')[0])])", f"qwerty,{SECRET}"),
        (True, "path = args.key", f"https://host.example/m?{SECRET}"),
        (True, "path = args.key", f"https://host.example/m#token={SECRET}"),
        (False, GATED, f"https://me:{SECRET}@host.example/data"),
        (True, "path = args.key", f"s3://me:{SECRET}@bucket/m"),
        (True, "path = args.key", f"https://host.example/m?sig=a/{SECRET}"),
    ],
)
def test_a_command_is_replayed_without_its_secret(where, required, use, value):
    command = f"KEY={SECRET} python train.py --units=8 --large --key '{value}'"
    write(Path(), {"train.py": TRAIN % (required, use), "run.sh": command * (where == "script")})
    result = run("lock", *["--run", command] * (where == "option"))
    assert "xyzzy" not in LOCK.read_text() + result.output and "[8, 512]" in LOCK.read_text()
    Path("run.sh").unlink()
    assert lock_findings() == []
    grow()
    assert lock_findings() == ["CKP301"]
    run("--baseline=accepted.json", "--update-baseline", "--run", f"{command} --what={SECRET}")
    assert "xyzzy" not in Path("accepted.json").read_text()


def test_a_withheld_value_gives_no_false_error():
    use = 'tf.get_variable("a" if args.key.startswith("MADE") else "b", [])'
    write(Path(), {"train.py": TRAIN % (True, use)})
    run("lock", "--run", f"train.py --key={SECRET}")
    assert "xyzzy" not in LOCK.read_text() and "CKP301" not in lock_findings()


@pytest.mark.parametrize("is_older", [False, True])
def test_a_value_that_decides_the_variables_is_stored(is_older):
    use = 'if args.key.endswith("large"): tf.get_variable("gated", [])'
    write(Path(), {"train.py": TRAIN % (True, use)})
    if is_older:
        write(Path(), {str(LOCK): (OLDER % "command").replace(SECRET, "bert-large")})
    else:
        run("lock", "--run", "train.py --key=bert-large")
    assert run("lock").exit_code == 0
    assert '"--key" = "bert-large"' in LOCK.read_text() and lock_findings() == []
    grow()
    assert lock_findings() == ["CKP301"]


def test_a_new_token_changes_nothing():
    for token, outcome in ((SECRET, "Wrote"), ("another_one", "up to date")):
        script = f"python train.py --key={token}"
        write(Path(), {"train.py": TRAIN % (False, GATED), "run.sh": script})
        assert outcome in run("lock").stdout


@pytest.mark.parametrize("basis", ["run", "command", "file"])
def test_an_older_lock_is_checked_and_not_echoed(basis):
    write(Path(), {"train.py": TRAIN % (False, GATED), str(LOCK): OLDER % basis})
    assert lock_findings() == []
    grow()
    assert lock_findings() == ["CKP301"]
    commands = [("--format", each) for each in ("text", "json", "sarif", "github", "gitlab")]
    commands += [
        ("-v",),
        ("variables", str(LOCK), "--format=json"),
        ("diff", str(LOCK), "train.py"),
    ]
    for command in (*commands, ("lock",)):
        assert "xyzzy" not in run(*command).output
    assert "xyzzy" not in LOCK.read_text()


@pytest.mark.parametrize("basis", ["command", "file"])
@pytest.mark.parametrize("options", [(), ("--run", "other.py")])
def test_locking_again_drops_the_secret_and_keeps_the_entry(basis, options):
    files = {"train.py": TRAIN % (False, GATED), "other.py": TRAIN % (False, "")}
    write(Path(), {**files, str(LOCK): OLDER % basis})
    assert "xyzzy" not in run("lock", *options).output + LOCK.read_text()
    assert '"--key" = "\ufffc", "--units" = 8' in LOCK.read_text() and lock_findings() == []


def test_an_entry_that_is_kept_loses_its_secret_too():
    source = (TRAIN % (False, GATED)).replace("width = 2", "width = len(input())")
    write(Path(), {"train.py": source, str(LOCK): OLDER % "command"})
    assert "kept" in run("lock").stderr
    assert "xyzzy" not in LOCK.read_text() and "[8, 2]" in LOCK.read_text()


@pytest.mark.parametrize("damage", ["config", "import"])
def test_a_value_that_the_variables_need_outlasts_a_broken_run(damage):
    use = "from sizes import read; tf.get_variable('v', [read(args.key)])"
    sizes = "import json\ndef read(path): return json.load(open(path))['n']"
    files = {"train.py": TRAIN % (True, use), "sizes.py": sizes, "wide7.json": '{"n": 7}'}
    write(Path(), files)
    run("lock", "--run", "train.py --key=wide7.json")
    before = LOCK.read_text()
    Path("wide7.json" if damage == "config" else "sizes.py").unlink()
    assert "kept" in run("lock").stderr
    assert "wide7.json" in before and LOCK.read_text() == before


def test_version_1_of_the_baseline_knows_a_run_by_its_whole_command():
    command = f"train.py --key={SECRET}"
    digest = hashlib.sha256(f"CKP003\0\0run {command}\0{1}".encode()).hexdigest()[:32]
    row = {
        "path": "train.py",
        "code": "CKP003",
        "fingerprint": digest,
        "severity": "info",
        "keys": 0,
    }
    baseline = json.dumps({"version": 1, "findings": [row]})
    write(Path(), {"train.py": TRAIN % (False, "raise ValueError"), "accepted.json": baseline})
    options = ("--run", command, "--select=CKP003", "--format=concise")
    assert "CKP003" in run(*options).stdout
    assert "CKP003" not in run(*options, "--baseline=accepted.json").stdout
    run(*options, "--baseline=accepted.json", "--update-baseline")
    assert digest not in Path("accepted.json").read_text()
