"""Runs many scripts in one real TensorFlow, since importing it is slow. It runs on Python 3.7.

Each line of input is a folder and a command, as JSON. The answer is the script's exit message, or
the values of its variables if it leaves a `session`.
"""

import json
import os
import runpy
import sys

import numpy as np
import tensorflow.compat.v1 as tf


def answer(folder, *words):
    os.chdir(folder)
    sys.argv = list(words)
    with tf.Graph().as_default():
        try:
            session = runpy.run_path(words[0], run_name="__main__").get("session")
        except SystemExit as ending:
            return ending.code
        arrays = map(np.asarray, session.run(tf.global_variables()) if session else ())
        return [a.astype(str if a.dtype.kind in "OS" else float).ravel().tolist() for a in arrays]


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(*json.loads(line))), flush=True)
