"""Work that cannot change a checkpoint is cut short."""

import tracemalloc

import pytest
from graphs import interpret

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.settings import SettingsLog
from tflint_ckpt.interpreter.values import Const, Unknown


def test_a_large_table_is_not_computed_row_by_row() -> None:
    outcome = interpret("table = [[i * j for i in range(512)] for j in range(100)]")
    assert outcome.rt.steps < 5_000


def test_a_long_list_of_samples_is_not_fed_one_by_one() -> None:
    outcome = interpret(
        "import tensorflow as tf\n"
        "session, x = tf.Session(), tf.placeholder(tf.float32)\n"
        "for sample in [0.0] * 1000:\n"
        "    session.run(x, {x: sample})\n"
    )
    assert outcome.rt.steps < 200


def test_an_open_path_gains_no_values_to_try() -> None:
    settings, origin = SettingsLog({}), Origin(Source.FLAG, "--init_checkpoint", Location("a.py"))
    settings.compared(settings.read(origin, Unknown()), [Const("small")])
    assert settings.seen[origin].alternatives == ()


def test_the_names_in_a_file_are_no_values_of_its_path() -> None:
    settings, origin = SettingsLog({}), Origin(Source.FLAG, "--init_checkpoint", Location("a.py"))
    name = Unknown(settings.read(origin, Const(None)).origins)
    settings.compared(name, [Const("dense/kernel")])
    assert settings.seen[origin].alternatives == ()


@pytest.mark.parametrize(
    ("absent", "place"),
    [
        ("'w' not in self.cache", "self.cache['w']"),
        ("not hasattr(self, 'w')", "self.w"),
        ("self.slot is None", "self.slot"),
    ],
)
def test_what_may_be_cached_is_created_only_once_more(absent: str, place: str) -> None:
    outcome = interpret(
        "import random\n"
        "import tensorflow as tf\n"
        "class Lazy:\n"
        "    def __init__(self):\n"
        "        self.cache, self.slot = {}, None\n"
        "    def get(self):\n"
        f"        if {absent}:\n"
        f"            {place} = tf.Variable(0.0)\n"
        "lazy = Lazy()\n"
        "if random.random() < 0.5:\n"
        "    lazy.get()\n"
        "for _ in range(5):\n"
        "    lazy.get()\n"
    )
    assert len(outcome.rt.record.made) == 2


def test_a_layer_that_may_be_built_is_built_only_once_more() -> None:
    outcome = interpret(
        "import random\n"
        "import tensorflow as tf\n"
        "layer, x = tf.keras.layers.Dense(2, use_bias=False), tf.zeros([1, 3])\n"
        "if random.random() < 0.5:\n"
        "    layer(x)\n"
        "for _ in range(5):\n"
        "    layer(x)\n"
    )
    assert len(outcome.rt.record.made) == 2


@pytest.mark.parametrize(("leaf", "gaps"), [("tf.abs(tree)", 0), ("tf.Variable(0.0)", 1)])
def test_a_walk_over_an_unknown_tree_matters_only_if_it_creates_variables(
    leaf: str, gaps: int
) -> None:
    outcome = interpret(
        "import tensorflow as tf\n"
        "def walk(tree):\n"
        "    if isinstance(tree, dict):\n"
        "        return walk(tree['child'])\n"
        f"    return {leaf}\n"
        "walk(tf.some_op(tf.zeros([2])))\n"
    )
    assert outcome.gaps == ["the recursion of `walk` is not followed"] * gaps


def test_a_generator_does_not_read_each_sample_of_a_batch() -> None:
    outcome = interpret(
        "import cv2\n"
        "def batches():\n"
        "    while True:\n"
        "        batch = []\n"
        "        for index in range(60):\n"
        "            for channel in range(20):\n"
        "                batch.append(cv2.imread(str(index)))\n"
        "        yield batch\n"
        "batches()\n"
    )
    assert outcome.rt.steps < 4_000


def test_a_pool_of_readers_is_looked_into_once() -> None:
    def steps(threads: int) -> int:
        return interpret(
            "import threading\n"
            "def read():\n"
            "    for index in range(50):\n"
            "        pass\n"
            f"for _ in range({threads}):\n"
            "    threading.Thread(target=read).start()\n"
        ).rt.record.speculation_steps

    assert steps(16) == steps(1) > 0


def test_an_arm_that_is_not_taken_does_not_read_each_file():
    outcome = interpret(
        "import cv2\n"
        "if flag('--convert', False):\n"
        "    for folder in range(40):\n"
        "        for index in range(40):\n"
        "            cv2.imread(str(index))\n"
    )
    assert 0 < outcome.rt.record.speculation_steps < 1_500


def test_memory_grows_with_the_variables_and_not_with_their_square():
    def peak(count):
        tracemalloc.start()
        try:
            interpret(f"import tensorflow as tf\nfor i in range({count}): tf.Variable(0.0)")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(1_000) < 12 * peak(100)


def test_a_loop_that_joins_much_is_summarized_early():
    outcome = interpret(
        "parents = {str(number): 0 for number in range(300)}\n"
        "for number in range(60):\n"
        "    if unknown:\n"
        "        parents.update(unknown)\n"
    )
    assert outcome.rt.heap.merges < 40 * 300


def test_a_join_of_collections_keeps_what_both_paths_had():
    outcome = interpret(
        "import tensorflow as tf\n"
        "for name in 'aab':\n"
        "    tf.add_to_collection('names', name)\n"
        "if unknown:\n"
        "    tf.add_to_collection('names', 'c')\n"
        "tf.Variable(0, name=''.join(tf.get_collection('names')[:3]))\n"
    )
    assert [variable.key for variable in outcome.rt.record.variables] == ["aab"]


def test_a_graph_that_is_built_again_after_an_error_is_built_twice() -> None:
    outcome = interpret(
        "import tensorflow as tf\n"
        "while True:\n"
        "    try:\n"
        "        tf.Variable(0.0, name='w')\n"
        "        tf.train.Saver().save(tf.Session(), unknown.path())\n"
        "        break\n"
        "    except OSError:\n"
        "        pass\n"
    )
    assert [variable.key for variable in outcome.rt.record.made] == ["w", "w_1"]
    assert outcome.rt.record.cutoff is None


STEPS = """
import tensorflow as tf
calls = []
class Net(tf.keras.layers.Layer):
    def call(self, x):
        return tf.add(x, x, name="twice")
net = Net()
@tf.function
def step(x):
    calls.append(net(x))
def evaluate():
    {call}
evaluate(); evaluate(); evaluate()
result = len(calls)
"""


@pytest.mark.parametrize(("call", "count"), [("step(1.0)", 1), ("return step(1.0)", 3)])
def test_a_costly_run_repeats_a_traced_step_without_a_result(monkeypatch, call, count) -> None:
    monkeypatch.setattr(limits, "EXACT_EFFORT", 0)
    assert interpret(STEPS.format(call=call), version=(2, 15)).result.plain() == count


def test_a_named_op_does_not_keep_an_eager_call_from_being_repeated() -> None:
    def effort(count: int) -> float:
        return interpret(
            "import tensorflow as tf\n"
            "class Net(tf.keras.layers.Layer):\n"
            "    def call(self, x):\n"
            + "        x = tf.add(x, x, name='twice')\n"
            * 50
            + "        return x\n"
            "net, x = Net(), tf.zeros([1])\n" + "net(x)\n" * count,
            version=(2, 15),
        ).rt.effort

    assert effort(12) - effort(2) < effort(2)


EPOCHS = """
import tensorflow as tf
model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
model.kept, optimizer = {empty}, tf.keras.optimizers.SGD()
for epoch in range(20):
    mean = tf.keras.metrics.Mean()
    {keep}
    with tf.GradientTape() as tape:
        loss = model(tf.zeros([1, 2]))
    optimizer.apply_gradients(zip(tape.gradient(loss, model.weights), model.weights))
    mean(loss)
tf.train.Checkpoint(model=model).save("out")
"""


def test_fresh_metrics_do_not_keep_epochs_from_being_summarized() -> None:
    record = interpret(EPOCHS.format(empty="[]", keep=""), version=(2, 15)).rt.record
    assert len(record.variables) < 15
    assert not record.events[-1].inventory.gaps


@pytest.mark.parametrize(
    ("empty", "keep"),
    [
        ("[]", "model.kept.append(mean)"),
        ("{}", "model.kept[str(epoch)] = mean"),
        ("None", "setattr(model, f'mean{epoch}', mean)"),
        ("None", "model.kept = [model.kept, mean]"),
    ],
)
def test_metrics_that_a_model_keeps_from_each_epoch_are_not_lost(empty: str, keep: str) -> None:
    record = interpret(EPOCHS.format(empty=empty, keep=keep), version=(2, 15)).rt.record
    saved = record.events[-1].inventory
    assert len(saved.variables) > 40
