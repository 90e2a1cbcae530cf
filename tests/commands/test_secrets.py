"""No output has a value of a command that its finding does not depend on."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import without_credentials
from tflint_ckpt.report.code_frame import code_frame
from tflint_ckpt.report.terminal import Style, Styler

SECRET = "hf_Zq81xKw"
MODEL = """\
import argparse, json, os, sys
import hub
import tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--hidden", type=int, default=4)
parser.add_argument("--token")
parser.add_argument("--out", default="out/m")
parser.add_argument("rest", nargs="*")
args = parser.parse_args()
token = args.token or os.environ.get("KEY") or "".join(args.rest)
size, path = args.hidden, args.out
{use}
tf.get_variable("w", [size])
"""
PROJECT = {
    "requirements.txt": "tensorflow==1.15.5",
    "model.py": MODEL.format(use="if token: hub.login(token)"),
    "train.py": "from model import *\ntf.train.Saver().save(tf.Session(), path)",
    "infer.py": "from model import *\ntf.train.Saver().restore(tf.Session(), path)",
}
LOG = "Assign requires shapes of both tensors to match. lhs shape= [4] rhs shape= [8]"
FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab")


def output(*words):
    result = CliRunner().invoke(main, words)
    assert "internal error" not in result.output
    return result.output


def everything(*options):
    """What `check`, `why` and the API say."""
    Path("error.log").write_text(f"{LOG}\nKey extra not found in checkpoint")
    checks = (output("check", "--verbose", f"--format={each}", *options) for each in FORMATS)
    return "".join([*checks, output("why", "error.log", *options), repr(tflint_ckpt.check())])


def launched(*lines, **files):
    write(
        Path(), {**PROJECT, "run.sh": "\n".join(lines), **{f"{k}.py": v for k, v in files.items()}}
    )


def label(source, args, **files):
    script = f"import tensorflow as tf\n{source}\ntf.get_variable('w', [size])"
    write(Path(), {"requirements.txt": "tensorflow==1.15.5", "a.py": script, **files})
    return tflint_ckpt.variables(args)[0].run


@pytest.mark.parametrize(
    "line",
    [
        "export KEY={0}\npython {1}",
        "KEY={0} OTHER={0} python {1}",
        "python {1} --token {0}",
        "python {1} --token={0}",
        "python {1} --tok={0}",
        "python {1} --unknown={0} --more {0}",
        "python {1} {0}",
    ],
)
def test_a_launch_script_keeps_its_secrets(line):
    launched(line.format(SECRET, "train.py --hidden=8"), line.format(SECRET, "infer.py"))
    text = everything()
    assert SECRET not in text
    assert "against: train.py --hidden=8\n" in text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "```\n{}\n{}\n```"),
        ("Makefile", "all:\n\t{}\n\t{}\n"),
        (
            "a.ipynb",
            '{{"nbformat": 4, "cells": [{{"cell_type": "code", "source": "!{}\\n!{}"}}]}}',
        ),
        ("tflint-ckpt.toml", "[runs.a]\ncommand = '{}'\n[runs.b]\ncommand = '{}'"),
    ],
)
def test_so_does_every_other_place_that_has_commands(name, text):
    lines = (
        f"KEY={SECRET} python {s} --token={SECRET}" for s in ("train.py --hidden 8", "infer.py")
    )
    write(Path(), {**PROJECT, name: text.format(*lines)})
    text = everything()
    assert "help: pass --hidden=8" in text
    assert SECRET not in text


def test_so_do_typed_runs():
    write(Path(), PROJECT)
    train, infer = f"train.py --hidden 8 --token {SECRET}", f"KEY={SECRET} infer.py --x={SECRET}"
    text = everything("--run", train, "--run", infer)
    for each in ("text", "json"):
        text += output("variables", infer, f"--format={each}")
        text += output("diff", train, infer, f"--format={each}")
    assert "train.py --hidden 8" in text and "does not recognise `--x`" in text
    assert SECRET not in text


@pytest.mark.parametrize(
    "run", ["gone.py --token={}", "KEY={} train.py 'open", "KEY={} bash a.sh", "train.py {}; ls"]
)
def test_a_refused_run_is_not_repeated(run):
    write(Path(), PROJECT)
    text = output("check", "--run", run.format(SECRET))
    assert text.startswith("tflint-ckpt: run '") and SECRET not in text


@pytest.mark.parametrize(
    "use",
    [
        "if token: size *= 2",
        "size = size * 2 if token != '' else size",
        "size = token and 2 * size or size",
        "if token: tf.get_variable('extra', [1])",
        "if token.startswith('hf_') and len(token) > 8: size *= 2",
        "if token != 'none': size *= 2",
        "if token not in ('none', 'off'): tf.get_variable('extra', [1])",
        "if not token: sys.exit(1)",
        "assert token",
        "path = hub.download('name', token=token)",
        "size = hub.classes(token)",
        "for name in hub.names(token): tf.get_variable(name, [1])",
        "for _ in range(2 if token else 1): tf.Variable(0)",
        "print(sys.argv, vars(args)); json.dump(vars(args), open('out/args.json', 'w'))",
    ],
)
@pytest.mark.parametrize("infer", ["", f"--token={SECRET}2"])
def test_a_token_that_is_only_tested_or_handed_on_is_withheld(use, infer):
    train = f"python train.py --hidden=8 --token={SECRET}"
    launched(train, f"python infer.py {infer}", model=MODEL.format(use=use))
    assert SECRET not in everything()


def test_a_config_file_is_not_quoted():
    model = "import json, tensorflow as tf\npath = 'out/m'\nc = json.load(open(NAME))\n"
    model += "if c['key']: tf.get_variable('w', [c['hidden']])\n"
    for script, name, hidden in (("train", "a.json", 8), ("infer", "b.json", 4)):
        source = model.replace("NAME", repr(name)) + PROJECT[f"{script}.py"].splitlines()[1]
        write(Path(), {f"{script}.py": source, name: json.dumps({"hidden": hidden, "key": SECRET})})
    text = everything("--tensorflow-version=1.15")
    assert "set hidden to 8" in text and SECRET not in text


@pytest.mark.parametrize(
    "url",
    [
        "https://me:{}@host/out/m",
        "s3://{}@bucket/m",
        "s3://id:a/{}@bucket/m",
        "https://host/m?{}",
        "https://host/m#token={}",
        "https://host/m#{}",
        "https://host/m?Expires=1&Signature=a/{}",
    ],
)
@pytest.mark.parametrize("writer", ["train.py", "model.py"])
def test_a_path_loses_its_credentials(url, writer):
    out = f"'--out={url.format(SECRET)}'"
    launched(f"python {writer} --hidden=8 {out}", f"python infer.py {out}", train="")
    if writer == "train.py":
        write(Path(), PROJECT)
    text = everything("--select=CKP")
    assert re.search(r"--out=\w+://(\*@)?(host|bucket)/", text)
    assert SECRET not in text


@pytest.mark.parametrize(
    "text", ["gs://bucket/m@2", "http://host:80/a@b", "C:/me@work/m", "[?,3]", "a.py:3: is it x=1?"]
)
def test_other_text_is_left_alone(text):
    assert without_credentials(text) == text


PARSER = "import argparse, json\np = argparse.ArgumentParser()\np.add_argument('--token')\n"
OPTION = PARSER + "p.add_argument('--x')\nx = p.parse_args().x\n"


@pytest.mark.parametrize(
    ("source", "args", "expected"),
    [
        (OPTION + "size = int(x.split('x')[0])", "--token S --x 64x32", "--x 64x32"),
        (OPTION + "size = 1 if x == 'cnn' else 2", "--x=cnn --token=S", "--x=cnn"),
        (OPTION + "size = 1 if x == 'cnn' else 2", "--x=S", "'--x=*'"),
        (OPTION + "size = json.load(open(x))['n']", "--token=S --x=big.json", "--x=big.json"),
        (OPTION + "size = __import__(x).size", "--token=S --x=big", "--x=big"),
        (OPTION + "size = int(x[2])", "--x=n=8,key=S", "'--x=n=8,*=*'"),
        (OPTION + "size = int(x[0])", "'--x=8,token=Bearer S=='", "'--x=8,*=* *=='"),
        (
            OPTION + "size = json.loads(x)['n']",
            """--x '{"n": 8, "k": ["S"]}'""",
            """--x '{"n": 8, "k": ["*"]}'""",
        ),
        (
            PARSER + "p.add_argument('a')\np.add_argument('b')\nsize = int(p.parse_args().b)",
            "S 8",
            "'*' 8",
        ),
        ("import sys\nprint(sys.argv[1])\nsize = int(sys.argv[2])", "S 8 S", "'*' 8"),
        (
            "tf.flags.DEFINE_string('k', '', '')\ntf.flags.DEFINE_integer('n', 1, '')\n"
            "size = tf.flags.FLAGS.n",
            "--k S --n 8",
            "--n 8",
        ),
        (
            "import fire\ndef main(key, n):\n  global size\n  size = n\nfire.Fire(main)",
            "S --n=8",
            "--n=8",
        ),
        (
            "import click\n@click.command()\n@click.option('--k')\n@click.option('-n', type=int)\n"
            "def main(k, n):\n  tf.get_variable('v', [n])\nmain()",
            "--k S -n 8",
            "-n 8",
        ),
    ],
)
def test_a_label_keeps_what_the_variables_depend_on(source, args, expected):
    files = {"big.json": '{"n": 8}', "big.py": "size = 8"}
    assert label(source, f"a.py {args.replace('S', SECRET)}", **files) == f"a.py {expected}"


@pytest.mark.parametrize(
    ("use", "value"),
    [
        ("size = sum(json.loads(args.token or '[1]'))", "[256, 128]"),
        ("if args.token: size = len(args.token.split(';'))", "cat's;$dog;ox"),
    ],
)
def test_advice_can_be_pasted(use, value):
    word = f"--token={value}"
    launched(f"python train.py {shlex.quote(word)}", "python infer.py", model=MODEL.format(use=use))
    (failure,) = tflint_ckpt.check(select=["CKP2"]).diagnostics
    assert shlex.split(failure.help)[:2] == ["pass", word]


def test_advice_points_at_a_value_with_a_withheld_part():
    model = MODEL.format(use="size = json.loads(args.token or '{\"n\": 4}')['n']")
    value = json.dumps({"n": 8, "k": SECRET})
    launched(f"python train.py --token '{value}'", "python infer.py", model=model)
    (failure,) = tflint_ckpt.check(select=["CKP2"]).diagnostics
    assert failure.help.startswith("give --token the value that it has in train.py (run.sh:1);")


def test_a_default_that_the_code_spells_is_shown():
    model = "import json, tensorflow as tf\ntf.flags.DEFINE_string('more', '{}', '')\n"
    model += "sizes = {'n': 4}\nsizes.update(json.loads(tf.flags.FLAGS.more))\n"
    model += "tf.get_variable('w', [sizes['n']])\npath = 'out/m'"
    launched("""python train.py '--more={"n":8}'""", "python infer.py", model=model)
    assert "--more (model.py:2), which is {} in this run" in output("check")


def test_advice_spells_a_list_as_its_parser_takes_it():
    model = "import tensorflow as tf\ntf.flags.DEFINE_list('n', '1,2', '')\npath = 'out/m'\n"
    model += "tf.get_variable('w', [int(each) for each in tf.flags.FLAGS.n])"
    launched("python train.py --n=3,4", "python infer.py", model=model)
    assert "help: pass --n=3,4 (run.sh:1)" in output("check")


def test_a_frame_leaves_out_the_arguments_of_a_shell_escape():
    lines = ["if big:", f"    !python a.py --token={SECRET}", f"    get('s3://{SECRET}@b/m')"]
    frame = "".join(code_frame(Location("a.ipynb", 1, 1, 3, 9), lines, Styler(), Style.RED))
    assert "!python" in frame and "s3://*" in frame and SECRET not in frame


def test_runs_with_one_label_stay_apart():
    a, b = (Run(command=Command("a.py", (word,))) for word in ("x", "y"))
    assert a.label == b.label and a.key != b.key


def test_a_command_does_not_print_its_values():
    command = Command("a.py", (f"--token={SECRET}",), env=(("KEY", f"{SECRET}2"),))
    run = Run(command=command)
    assert SECRET not in f"{command} {command!r} {run!r}"
    assert run.censored(f"bad token {SECRET}, or {SECRET}2") == "bad token *, or *"


def test_a_verdict_assumes_a_data_file_without_the_flag_in_its_path():
    use = 'import sonnet\nsonnet.Linear(len(open(f"data/v_{token}.txt").read()))(tf.zeros([1, 2]))'
    runs = (f"python {script}.py --token {SECRET}" for script in ("train", "infer"))
    launched(*runs, model=MODEL.format(use=use))
    [result] = tflint_ckpt.check().restores
    assert "both runs get the same `data/*.txt`" in result.assumes
    assert SECRET not in everything()
