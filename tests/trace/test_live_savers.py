"""Name-based saves and restores, traced in real TensorFlow."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main
from tflint_ckpt.core.shape import sizes_of

MODEL = """
    import zlib
    import tensorflow.compat.v1 as tf

    tf.disable_eager_execution()

    def build(word):
        units = len(zlib.decompress(zlib.compress(word)))
        weights = tf.get_variable("weights", [units, 2])
        step = tf.train.get_or_create_global_step()
        return tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(weights), step)
"""
SHAPES = {"weights": (3, 2), "global_step": ()}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(write(tmp_path, {"model.py": MODEL}))
    yield
    assert [record.getMessage() for record in caplog.get_records("call")] == []
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".py"] == []


def traced(source, tf_python):
    write(Path(), {"main.py": source})
    listings = tflint_ckpt.variables("main.py", trace=True, python=tf_python.python)
    return [
        (
            each.kind,
            each.location.line,
            {v.key: sizes_of(v.shape) for v in each.inventory.variables},
        )
        for each in listings
    ]


def test_a_trace_proves_what_the_source_cannot(tf_python):
    train = """
        from model import build, tf
        train = build(b"abc")
        saver = tf.train.Saver()
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            for step in range(1, 10 ** 9):
                session.run(train)
                if step % 10 ** 8 == 0:
                    saver.save(session, "out/model", global_step=step)
    """
    infer = """
        from model import build, tf
        build(b"abcd")
        tf.train.Saver().restore(tf.Session(), tf.train.latest_checkpoint("out"))
    """
    write(Path(), {"train.py": train, "infer.py": infer})
    options = {"runs": ["train.py", "infer.py"], "select": ["CKP2", "CKP3"]}
    assert tflint_ckpt.check(**options).diagnostics == ()
    (found,) = tflint_ckpt.check(**options, trace=True, python=tf_python.python).diagnostics
    assert (found.code, found.severity.value, found.keys) == ("CKP202", "error", ("weights",))


@pytest.mark.tensorflow("1.15")
def test_diff_compares_two_traced_functions(tf_python):
    source = """
        from model import build
        def small():
            build(b"abc")
        def large():
            build(b"abcd")
    """
    write(Path(), {"nets.py": source})
    options = ["--trace", f"--python={tf_python.python}", "--format=concise"]
    result = CliRunner().invoke(main, ["diff", "nets:small", "nets:large", *options])
    assert result.exit_code == 1
    assert "CKP202 error" in result.stdout


@pytest.mark.tensorflow("1.15")
def test_a_wrong_prediction_is_reported(tf_python, monkeypatch):
    source = """
        import os
        import tensorflow as tf
        tf.get_variable("weights", [int(os.environ.get("UNITS", 3))])
        tf.train.Saver().save(tf.Session(), "out/model")
    """
    write(Path(), {"main.py": source})
    monkeypatch.setenv("UNITS", "4")
    options = {"runs": ["main.py"], "select": ["CKP3"], "python": tf_python.python}
    (found,) = tflint_ckpt.check(**options, trace=True).diagnostics
    assert (found.code, found.keys) == ("CKP302", ("weights",))


def test_transfers_that_the_source_hides_are_added(tf_python):
    source = """
        import timeit
        from model import build, tf
        build(b"abc")
        tf.get_variable("parts", [4], partitioner=tf.fixed_size_partitioner(2))
        hidden = '''
        tf.train.Saver().save(tf.Session(), "out/model")
        tf.reset_default_graph()
        tf.train.import_meta_graph("out/model.meta").restore(tf.Session(), "out/model")
        '''
        timeit.timeit(hidden, globals=globals(), number=1)
    """
    shapes = {**SHAPES, "parts": (4,)}
    assert traced(source, tf_python) == [("save", 10, shapes), ("restore", 10, shapes)]


@pytest.mark.tensorflow("1.15", "2.15")
def test_library_loops_end_after_a_step(tf_python):
    source = """
        from model import build, tf
        def model_fn(features, labels, mode):
            return tf.estimator.EstimatorSpec(mode, loss=tf.constant(0.0), train_op=build(b"abc"))
        estimator = tf.estimator.Estimator(model_fn, "first", warm_start_from="absent/model")
        estimator.train(lambda: (tf.zeros([1]), None))
        train = build(b"abc")
        supervisor = tf.train.Supervisor(logdir="second")
        with supervisor.managed_session() as session:
            while not supervisor.should_stop():
                session.run(train)
    """
    found = traced(source, tf_python)
    assert ("restore", 5, {"weights": (3, 2)}) in found
    assert {kind for kind, line, shapes in found if line == 5 and shapes == SHAPES} == {
        "save",
        "restore",
    }
    assert [shapes for kind, line, shapes in found if kind == "save" and line > 5] == [SHAPES]
