import random
from collections.abc import Callable

import pytest

from tflint_ckpt import rules
from tflint_ckpt.core.text import decode_text
from tflint_ckpt.restore.errors.log import LoggedError, parse_log
from tflint_ckpt.restore.errors.log_text import TracebackLine
from tflint_ckpt.restore.errors.symptoms import Symptom

TRACEBACK = """\
Traceback (most recent call last):
  File "/home/me/my project/infer.py", line 30, in <module>
    saver.restore(sess, path)
  File "/usr/lib/python3.6/site-packages/tensorflow/python/training/saver.py", line 1290, in restore
    err, "a Variable name or other graph key that is missing")
"""
ASSIGN = "Assign requires shapes of both tensors to match. lhs shape= [1,48] rhs shape= [1,80]"

# Each message, with its code, its key, layer or path, and the program's and the file's side.
MESSAGES = {
    "NotFoundError: Key attention/Key/kernel not found in checkpoint": "201 attention/Key/kernel",
    'Tensor name "conv1/w" not found in checkpoint files model.ckpt': "201 conv1/w",
    "ValueError: Tensor a/w is not found in ./old checkpoint {'b': [2]}": "201 a/w",
    "ValueError: Tensor old/w (w in old/) is not found in ./old checkpoint": "201 old/w",
    "Attempting to use uninitialized value a/b_1\n\t [[{{node a/b_1/read}}]]": "201 a/b_1",
    "Error while reading resource variable a/b from Container: localhost.": "201 a/b",
    ASSIGN: "202 [1,48] [1,80]",
    f'{ASSIGN}\n\t [[Node: save/Assign_8 = Assign[T=DT_FLOAT, _class=["loc:@a/k"], '
    "use_locking=true]": "202 a/k [1,48] [1,80]",
    "Shape of variable a/w:0 ((3, 4)) doesn't match with shape of tensor old/w ([3, 5]) from "
    "checkpoint reader.": "202 a/w [3,4] [3,5]",
    "Total size of new array must be unchanged for a/w lh_shape: [(5,)], rh_shape: [(4,)]": (
        "202 a/w [4] [5]"
    ),
    "Received incompatible tensor with shape (14,) when attempting to restore variable with shape "
    "(30,) and name conv2d_1/bias:0.": "202 conv2d_1/bias [30] [14]",
    "ValueError: Shapes (3L, 4L) and () are incompatible": "202 [3,4] []",
    "Dimension 1 in both shapes must be equal, but are 4 and 5. Shapes are [3,4] and [3,5]. for "
    "'Assign_2' (op: 'Assign') with input shapes: [3,4], [3,5].": "202 [3,4] [3,5]",
    "Cannot assign value to variable ' dense/kernel:0': Shape mismatch.The variable shape (3, 4), "
    "and the assigned value shape (3, 5) are incompatible.": "202 dense/kernel [3,4] [3,5]",
    "Shape mismatch in layer #0 (named dense) for weight dense/kernel:0. Weight expects shape "
    "(3, 4). Received saved weight with shape (3, 5)": "202 dense/kernel [3,4] [3,5]",
    "`variable.assign(value)` must match. variable.shape=(3, 4), Received: value.shape=(3, 5). "
    "Target variable: <Variable path=dense/kernel, shape=(3, 4)>": "202 dense/kernel [3,4] [3,5]",
    "tensor_name = step; expected dtype float does not equal original dtype int32": (
        "203 step float32 int32"
    ),
    "Unable to open table file m/c.data-00000-of-00001: Data loss: not an sstable (bad magic "
    "number): perhaps your file is in a different file format": "204 m/c.data-00000-of-00001",
    'Tensor name "a" not found in checkpoint files out/m.index': "204 out/m",
    "ValueError: Can't load save_path when it is None.": "204",
    "ValueError: Unknown layer: Block": "210",
    "ValueError: Unknown activation function: 'mish'. Please ensure you are using a "
    "`keras.utils.custom_object_scope` and that this object is included in the scope.": "210",
    "TypeError: Could not locate class 'Block'. Make sure custom classes are decorated": "210",
    "Unresolved object in checkpoint (root).optimizer.iter: attributes {": "201 optimizer.iter",
    "You are trying to load a weight file containing 16 layers into a model with 0 layers.": (
        "201 0 16"
    ),
    "Layer count mismatch when loading weights from file. Model expected 2 layers, found 3 saved "
    "layers.": "201 2 3",
    "A total of 1 objects could not be loaded. Example error message for object <Dense name=head, "
    "built=True>:\n\nLayer 'head' expected 2 variables, but received 0 variables during loading.": (
        "201 head 2 0"
    ),
}


def gist(log: str) -> list[str]:
    def words(each: LoggedError) -> tuple[str, ...]:
        subject = each.key or each.layer or next(iter(each.paths), "")
        return each.meaning.symptom.code[3:], subject, each.wanted, each.saved

    return [" ".join(filter(None, words(each))) for each in parse_log(log).errors]


def wrapped(log: str, rng: random.Random) -> str:
    size = rng.randint(1, 90)
    lines = (line[i : i + size] for line in log.split("\n") for i in range(0, len(line), size))
    return "\n".join(lines)


def coloured(log: str, rng: random.Random) -> str:
    return " ".join(f"\x1b[1;31m{w}\x1b[0m" if rng.random() < 0.3 else w for w in log.split(" "))


MANGLERS: list[Callable[[str, random.Random], str]] = [
    coloured,
    lambda log, _: log.replace("\n", " "),
    wrapped,
    lambda log, rng: "\n".join("> " * rng.randint(1, 3) + line for line in log.split("\n")),
    wrapped,
    lambda log, _: log.replace("\n", "\r\n"),
    lambda log, _: log.replace(" ", "\N{NO-BREAK SPACE}").replace('"', "\u201d"),
]


@pytest.mark.parametrize(("message", "expected"), MESSAGES.items())
def test_a_message_is_read(message: str, expected: str) -> None:
    assert gist(message) == [expected]


@pytest.mark.parametrize("seed", range(40))
def test_mangling_changes_nothing(seed: int) -> None:
    rng = random.Random(seed)
    for message, expected in MESSAGES.items():
        log = TRACEBACK + message
        for mangle in MANGLERS:
            log = mangle(log, rng) if rng.random() < 0.5 else log
        log = decode_text(log.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
        assert gist(log) == [expected], log
        assert parse_log(log).frames == (TracebackLine("/home/me/myproject/infer.py", 30),), log


CUT_SHORT = {
    "TypeError: Could not locate class 'ConvBlock'.": "cannot find `ConvBlock`",
    "Could not locate class 'my.net>Block'. Any ideas?": "cannot find `Block`",
    "Could not locate class 'ModelHead'": "cannot find `ModelHead`",
    "Could not locate class 'Functional'": "cannot build this Keras 2 model",
    "TypeError: Could not locate function 'mse'.": "cannot find `mse`",
    "Could not deserialize 'keras.metrics.mse' because it is not a KerasSaveable subclass": "`mse`",
    "TypeError: Cannot deserialize object of type `Scale`.": "cannot find `Scale`",
    "Unknown layer: 'Scale'.": "cannot find `Scale`",
    "Error when deserializing class 'Short'": "cannot create `Short`",
    "TypeError: <class '__main__.Short'> could not be deserialized properly.": "create `Short`",
    "ValueError: A total of 1 objects could not be loaded.": "could not be loaded",
    "Layer count mismatch when loading weights from file.": "other layers or weights",
    "Assign requires shapes of both tensors to match.": "another shape",
    "ValueError: File not found: filepath=m.keras.": "no readable file at m.keras",
    "ValueError: File format not supported: filepath=out/m.": "out/m is not in a format",
    "ValueError: You are saving a model that has not yet been built.": "when it was saved",
    "ValueError: The `save_format` argument is deprecated in Keras 3.": "this save_format",
    "when calling Lambda.call().\n\nname 'ops' is not defined": "lambda does not find `ops`",
    "Could not find variable dense/kernel.": "dense/kernel was read before",
}


@pytest.mark.parametrize(("message", "summary"), CUT_SHORT.items())
def test_a_first_sentence_is_enough(message: str, summary: str) -> None:
    [error] = parse_log(message).errors
    assert summary in error.summary()


def test_keras_2_names_the_argument_of_a_keras_3_file() -> None:
    log = "in from_config\nValueError: Unrecognized keyword arguments: ['batch_shape']"
    assert [each.names for each in parse_log(log).errors] == [("batch_shape",)]


def test_a_warning_does_not_stand_for_the_error_of_a_traceback() -> None:
    warning = "You are saving a model that has not yet been built. It might not contain any weights"
    assert gist(f"{warning}\n{TRACEBACK}KeyError: 'x'") == []


def test_a_key_that_ends_a_line_may_stop_there_or_go_on() -> None:
    [error] = parse_log("Attempting to use uninitialized value a/b\nias Caused by").errors
    assert error.keys == ("a/bias", "a/b")


def test_a_sentence_on_the_next_line_is_no_part_of_a_path() -> None:
    assert gist("Failed to find any matching files for a/m\nPlease check the path") == ["204 a/m"]


def test_the_next_warning_is_no_part_of_a_key() -> None:
    line = "WARNING:tensorflow:Unresolved object in checkpoint: (root).optimizer.{}\n"
    log = line.format("iter") + line.format("decay")
    assert gist(log) == ["201 optimizer.iter", "201 optimizer.decay"]


def test_repeats_and_consequences_are_dropped() -> None:
    keys = ["a", "_CHECKPOINTABLE_OBJECT_GRAPH", "b", "a"]
    log = "\n".join(f"Key {key} not found in checkpoint" for key in keys)
    assert gist(log) == ["201 a", "201 b"]


@pytest.mark.parametrize(
    "log", ["", "KeyError: 'x'", "ValueError: Shapes (None, 1) and (None, 10) are incompatible"]
)
def test_other_errors_are_not_taken_for_restores(log: str) -> None:
    assert gist(log) == []


@pytest.mark.parametrize("symptom", Symptom)
def test_a_symptom_is_named_like_its_rule(symptom: Symptom) -> None:
    [rule] = rules.matching(symptom.code)
    assert (rule.code, rule.name) == symptom.value
