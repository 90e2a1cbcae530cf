"""The program as its script starts it, cache included, but in this process."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from tflint_ckpt import __main__

CHECKPOINTS = Path(__file__).parent / "checkpoints" / "fixtures"
MODEL = """\
import json
import tensorflow as tf

def build():
    with open("config.json") as file:
        units = json.load(file)["units"]
    tf.get_variable("z/kernel", [3, units])
"""
TRAIN = """\
import tensorflow as tf
import model

model.build()
tf.Variable(0.0)
tf.train.Saver().save(tf.Session(), "out/model")
"""
INFER = """\
import argparse
import tensorflow as tf
import model

parser = argparse.ArgumentParser()
parser.add_argument("--weights", default="weights")
model.build()
tf.train.Saver().restore(tf.Session(), tf.train.latest_checkpoint(parser.parse_args().weights))
"""
PROJECT = {"model.py": MODEL, "train.py": TRAIN, "infer.py": INFER, "config.json": '{"units": 2}'}


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str
    was_cached: bool = field(compare=False)


def start(*arguments: str) -> Outcome:
    out, err = io.StringIO(), io.StringIO()
    with (
        patch.object(sys, "argv", ["tflint-ckpt", *arguments]),
        patch.object(__main__, "_run", wraps=__main__._run) as run,
        patch("gc.freeze"),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        code = __main__.start()
    return Outcome(code, out.getvalue(), err.getvalue(), was_cached=not run.called)
