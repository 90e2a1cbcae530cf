"""Projects of any size, in the style of TF1 research code."""

from collections.abc import Mapping
from pathlib import Path

_BLOCK = '''
def block_{n}(x, width, is_training):
    """A residual block."""
    with tf.variable_scope("block_{n}"):
        shortcut = x
        kernel = tf.get_variable("kernel", [3, 3, width, width])
        bias = tf.get_variable("bias", [width], initializer=tf.zeros_initializer())
        x = tf.nn.conv2d(x, kernel, strides=[1, 1, 1, 1], padding="SAME")
        x = tf.nn.relu(tf.nn.bias_add(x, bias))
        if is_training:
            x = tf.nn.dropout(x, keep_prob=0.9)
        return x + shortcut
'''
_HELPER = '''
def summarize_{n}(records, threshold=0.5):
    """Count the records that pass, by label."""
    counts = {{}}
    for record in records:
        # Unlabelled records are skipped.
        if record.get("label") is None:
            continue
        score = float(record["score"]) * {n}
        if score > threshold:
            counts[record["label"]] = counts.get(record["label"], 0) + 1

    total = sum(counts.values())
    print("%d of %d passed" % (total, len(records)))
    return counts, total
'''
_NETWORK = """
def network(is_training):
    x = tf.placeholder(tf.float32, [None, 32, 32, 8])
{calls}
    return tf.reduce_mean(x)
"""
_SCRIPT = """import tensorflow as tf

import helpers
import model

loss = model.network({training})
{before}
saver = tf.train.Saver()
with tf.Session() as session:
{body}
"""
_TRAINING = """    session.run(tf.global_variables_initializer())
    for epoch in range(100):
        session.run(step)
    saver.save(session, "{prefix}")"""
_INFERENCE = """    saver.restore(session, "{prefix}")
    print(session.run(loss))"""
_WIDE_MODEL = """import tensorflow as tf

def network(is_training):
    rows = [tf.get_variable("row_%d" % n, [4]) for n in range({keys})]
    return tf.reduce_sum(tf.add_n(rows))
"""
_BLOCKS, _HELPERS = 20, 48


def of_lines(lines: int) -> dict[str, str]:
    """Unrelated tasks of about a thousand lines. Each trains and restores its own model."""
    one = _task("task", _model(_BLOCKS), _HELPERS)
    count = -(-lines // sum(text.count("\n") for text in one.values()))
    return {
        f"task_{n}/{name}": text
        for n in range(count)
        for name, text in _task(f"task_{n}", _model(_BLOCKS), _HELPERS).items()
    }


def of_runs(runs: int) -> dict[str, str]:
    """Pairs of scripts in one folder, which all share one model."""
    files = {"model.py": _model(4), "helpers.py": ""}
    for n in range(runs // 2):
        files[f"train_{n}.py"], files[f"infer_{n}.py"] = _scripts(f"run_{n}")
    return files


def of_keys(keys: int) -> dict[str, str]:
    return _task("wide", _WIDE_MODEL.format(keys=keys), 0)


def write(root: Path, files: Mapping[str, str]) -> Path:
    for name, text in {"tflint-ckpt.toml": 'tensorflow-version = "1.15"\n', **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def _model(blocks: int) -> str:
    calls = "\n".join(f"    x = block_{n}(x, 8, is_training)" for n in range(blocks))
    definitions = "".join(_BLOCK.format(n=n) for n in range(blocks))
    return f"import tensorflow as tf\n{definitions}{_NETWORK.format(calls=calls)}"


def _task(name: str, model: str, helpers: int) -> dict[str, str]:
    train, infer = _scripts(name)
    library = "".join(_HELPER.format(n=n) for n in range(helpers))
    return {"model.py": model, "helpers.py": library, "train.py": train, "infer.py": infer}


def _scripts(name: str) -> tuple[str, str]:
    prefix = f"checkpoints/{name}/model"
    step = "step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)"
    return (
        _SCRIPT.format(training=True, before=step, body=_TRAINING.format(prefix=prefix)),
        _SCRIPT.format(training=False, before="", body=_INFERENCE.format(prefix=prefix)),
    )
