"""Work that cannot change a checkpoint is cut short."""

from graphs import interpret

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.interpreter.settings import Settings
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
    settings, origin = Settings({}), Origin(Source.FLAG, "--init_checkpoint", Location("a.py"))
    settings.compared(settings.read(origin, Unknown()), [Const("small")])
    assert settings.seen[origin].alternatives == ()
