"""Projects of any size."""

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
_NETWORK = """
def network(is_training):
    x = tf.placeholder(tf.float32, [None, 32, 32, 8])
{calls}
    return tf.reduce_mean(x)
"""
_SCRIPT = """import tensorflow as tf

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
    saver.save(session, {prefix})"""
_INFERENCE = """    saver.restore(session, {prefix})
    print(session.run(loss))"""
_KERAS_MODEL = """import tensorflow as tf

def build():
    x = inputs = tf.keras.Input([8])
    for _ in range({layers}):
        x = tf.keras.layers.Dense(8)(x)
    return tf.keras.Model(inputs, x)
"""
_FLAG = """import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--run", default="0")
run = parser.parse_args().run
"""


def of_layers(layers: int) -> dict[str, str]:
    return {
        "tflint-ckpt.toml": 'tensorflow-version = "2.15"\n',
        "model.py": _KERAS_MODEL.format(layers=layers),
        "train.py": 'import model\nmodel.build().save_weights("weights/model")\n',
        "infer.py": 'import model\nmodel.build().load_weights("weights/model")\n',
    }


def of_files(files: int) -> dict[str, str]:
    """Two scripts, and a model that has a block in each file."""
    blocks = {
        f"part_{n}.py": f"import tensorflow as tf\n{_BLOCK.format(n=n)}" for n in range(files)
    }
    imports = "".join(f"from part_{n} import block_{n}\n" for n in range(files))
    train, infer = _scripts('"weights/model"')
    return blocks | {"model.py": _model(imports, files), "train.py": train, "infer.py": infer}


def of_scripts(scripts: int) -> dict[str, str]:
    """Pairs of scripts in one folder, which all share one model."""
    files = {"model.py": _small_model()}
    for n in range(scripts // 2):
        files[f"train_{n}.py"], files[f"infer_{n}.py"] = _scripts(f'"weights/{n}/model"')
    return files


def of_commands(commands: int) -> dict[str, str]:
    """Two scripts, which a README starts again and again with another folder."""
    train, infer = (_FLAG + script for script in _scripts('"weights/" + run + "/model"'))
    lines = "".join(
        f"python train.py --run={n}\npython infer.py --run={n}\n" for n in range(commands // 2)
    )
    readme = f"```sh\n{lines}```\n"
    return {"model.py": _small_model(), "train.py": train, "infer.py": infer, "README.md": readme}


def write(root: Path, files: Mapping[str, str]) -> Path:
    for name, text in {"tflint-ckpt.toml": 'tensorflow-version = "1.15"\n', **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def _small_model() -> str:
    return _model("".join(_BLOCK.format(n=n) for n in range(4)), 4)


def _model(definitions: str, blocks: int) -> str:
    calls = "\n".join(f"    x = block_{n}(x, 8, is_training)" for n in range(blocks))
    return f"import tensorflow as tf\n{definitions}{_NETWORK.format(calls=calls)}"


def _scripts(prefix: str) -> tuple[str, str]:
    """`prefix` is an expression."""
    step = "step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)"
    return (
        _SCRIPT.format(training=True, before=step, body=_TRAINING.format(prefix=prefix)),
        _SCRIPT.format(training=False, before="", body=_INFERENCE.format(prefix=prefix)),
    )
