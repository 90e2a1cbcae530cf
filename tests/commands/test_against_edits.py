"""Edits to the state of training, and the words for an edit."""

from pathlib import Path

import pytest
from repositories import commit
from trees import write

from tflint_ckpt import check

KERAS_3 = {
    "requirements.txt": "tensorflow==2.20.0",
    "net.py": """
        import keras
        model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(3 + 1)])
    """,
    "train.py": """
        import keras
        import numpy as np
        from net import model
        model.compile(keras.optimizers.Adam(), "mse")
        model.fit(np.zeros((2, 4)), np.zeros((2, 4)))
        model.save_weights("m.weights.h5")
    """,
    "infer.py": 'from net import model\nmodel.load_weights("m.weights.h5")',
}
GRAPH = {
    "requirements.txt": "tensorflow==1.15.0",
    "net.py": """
        import tensorflow as tf
        x = tf.placeholder(tf.float32, [None, 2, 4])
        y, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(32), x, dtype=tf.float32)
    """,
    "train.py": """
        from net import tf, y
        tf.train.AdamOptimizer().minimize(y)
        tf.train.Saver().save(tf.Session(), "out/m")
    """,
    "infer.py": 'from net import tf\ntf.train.Saver().restore(tf.Session(), "out/m")',
}
RESUMED = GRAPH | {"infer.py": GRAPH["infer.py"].replace("net", "train")}
OBJECTS = {
    "requirements.txt": "tensorflow==2.15.0",
    "train.py": """
        import tensorflow as tf
        state = tf.train.Checkpoint(w=tf.Variable([1.0]), step=tf.Variable(0.0))
        state.restore(tf.train.latest_checkpoint("out"))
        state.save("out/m")
    """,
}
ASSERTED = OBJECTS | {
    "train.py": OBJECTS["train.py"].replace('"out"))', '"out")).assert_existing_objects_matched()')
}
ORDERED = {
    "requirements.txt": "tensorflow==2.15.0",
    "net.py": """
        import tensorflow as tf
        class Counting(tf.keras.layers.Layer):
            def build(self, shape):
                self.seen = self.add_weight("seen", (), trainable=False)
        def net(name):
            return tf.keras.Sequential([tf.keras.Input((2,)), Counting(name=name)])
    """,
    "train.py": 'from net import net\nnet("first").save_weights("m.h5")',
    "infer.py": 'from net import net\nnet("other").load_weights("m.h5")',
}
MIXED = 'keras.mixed_precision.set_global_policy("mixed_float16")\n        from net'
STEP = "(y, tf.train.get_or_create_global_step())"


def breaks(files, name, old, new):
    commit(files)
    assert old in files[name]
    write(Path(), {name: files[name].replace(old, new)})
    return check(against="main", select=["CKP301"]).diagnostics


@pytest.mark.parametrize(
    ("files", "old", "new", "expected"),
    [
        (KERAS_3, "from net", MIXED, []),
        (KERAS_3, "Adam()", "RMSprop(momentum=0.9)", []),
        (ORDERED, "first", "second", []),
        (GRAPH, "(y)", STEP, []),
        (RESUMED, "(y)", STEP, ["error"]),
        (OBJECTS, "step=", "best=tf.Variable(0.0), step=", []),
        (ASSERTED, "step=", "best=tf.Variable(0.0), step=", ["error"]),
        (OBJECTS, "step=", "bias=tf.Variable([0.0]), step=", ["error"]),
        (GRAPH, "Optimizer()", "Optimizer(tf.Variable(0.1, trainable=False))", []),
        (OBJECTS, "step=", "loss=tf.keras.metrics.Mean(), auc=tf.keras.metrics.AUC(), step=", []),
        (OBJECTS, "step=", "table=tf.Variable([0.0], trainable=False), step=", ["error"]),
        (OBJECTS, "step=", "count=", ["error"]),
    ],
)
def test_the_state_of_training_counts_as_far_as_it_is_restored(files, old, new, expected):
    assert [each.severity.value for each in breaks(files, "train.py", old, new)] == expected


def test_an_operand_is_not_called_the_argument():
    (found,) = breaks(KERAS_3, "net.py", "+ 1", "+ 2")
    assert found.message.startswith("a term in an argument of `Dense` was 1, is 2")


def test_a_variable_that_gets_a_name_is_not_taken_for_a_new_one():
    net = GRAPH["net.py"] + "    w, b = tf.Variable([[0.0]]), tf.Variable([0.0])\n"
    (found,) = breaks(GRAPH | {"net.py": net}, "net.py", "[[0.0]]", '[[0.0]], name="w"')
    assert found.help.startswith("keep the old name")


def test_a_quote_closes_its_brackets():
    wrapped = "MultiRNNCell([tf.nn.rnn_cell.GRUCell(32)])"
    (found,) = breaks(GRAPH, "net.py", "GRUCell(32)", wrapped)
    assert f"was `GRUCell(32)`, is `{wrapped}`" in found.message


@pytest.mark.parametrize(
    ("status", "is_reported"), [("", False), (".assert_existing_objects_matched()", True)]
)
def test_a_new_metric_breaks_only_a_restore_that_is_asserted(status, is_reported):
    net = """
        import tensorflow as tf
        class Net(tf.keras.Model):
            def __init__(self):
                super().__init__()
                self.fc = tf.keras.layers.Dense(2)
                self.score = None
                self.old = tf.keras.metrics.Mean()
            def call(self, x):
                return self.fc(x)
        net = Net()
        net(tf.ones([1, 3]))
    """
    scripts = {
        "train.py": 'from net import net\nnet.save_weights("out/m")',
        "infer.py": f'from net import net\nnet.load_weights("out/m"){status}',
    }
    commit({"requirements.txt": "tensorflow==2.15.0", "net.py": net} | scripts)
    write(Path(), {"net.py": net.replace("None", "tf.keras.metrics.AUC()").replace("old", "new")})
    assert bool(check(against="main", select=["CKP301"]).diagnostics) is is_reported
