"""What libraries of networks ask of Keras while they build one."""

import pytest
from graphs import interpret
from recordings.record_saves import VERSIONS


def result_of(source):
    outcome = interpret(f"import keras, tensorflow as tf\n{source}", version=VERSIONS["newest"])
    assert (outcome.stopped, outcome.gaps) == (None, [])
    return outcome.result


@pytest.mark.parametrize(
    ("given", "flatten", "shape"),
    [((64, 64, 1), True, (64, 64, 1)), (None, True, (224, 224, 3)), (None, False, (None, None, 3))],
)
def test_input_shape(given, flatten, shape):
    source = (
        "from keras.src.applications.imagenet_utils import obtain_input_shape\n"
        f"result = obtain_input_shape({given}, 224, 32, 'channels_last', require_flatten={flatten})"
    )
    assert result_of(source).plain() == shape


@pytest.mark.parametrize("base", ["keras.layers.Layer", "keras.Model"])
def test_a_subclass_lacks_what_nobody_sets(base):
    source = f"""\
class Net({base}):
    depth = 2
net = Net()
before = hasattr(net, 'head')
net.head = 1
result = before, hasattr(net, 'head'), hasattr(net, 'depth'), getattr(net, 'round_fn', 5)
"""
    assert result_of(source).plain() == (False, True, True, 5)


@pytest.mark.parametrize(
    "encoded",
    [
        "keras.layers.Embedding(9, 5)(ids)",
        "keras.layers.Dropout(0.1)(keras.layers.Dense(5)(ids))",
        "tf.one_hot(ids, 5)",
    ],
)
@pytest.mark.parametrize("wrapper", ["", "keras.layers.Bidirectional"])
def test_a_recurrent_layer_gets_the_width_of_data_of_unknown_rank(encoded, wrapper):
    source = f"""\
import pandas
ids = tf.convert_to_tensor(pandas.read_csv('ids.csv'))
layer = {wrapper}(keras.layers.GRU(2))
layer({encoded})
result = tuple(layer.weights[0].shape)
"""
    assert result_of(source).plain() == (5, 6)


@pytest.mark.parametrize(
    "arguments", ["x, x", "x, y_pred=x", "y_pred=x, y_true=x, sample_weight=x"]
)
def test_a_loss_takes_its_arguments_by_name(arguments):
    source = f"""\
class Focal(keras.losses.Loss):
    def call(self, labels, logits):
        global result
        result = tuple(logits.shape)
        return logits - labels
x = tf.ones([2, 3])
Focal()({arguments})
"""
    assert result_of(source).plain() == (2, 3)


def test_a_formula_of_sympy_creates_no_variable():
    source = """\
import sympy
x = sympy.symbols('x')
wave = sympy.lambdify([x], sympy.sin(x), 'tensorflow')
layer = keras.layers.Dense(2)
layer(tf.reshape(wave(tf.ones([6])), [2, 3]))
result = tuple(layer.kernel.shape)
"""
    assert result_of(source).plain() == (3, 2)


def test_a_setting_that_is_no_literal_stays_text():
    source = """\
import ast
result = []
for text in ('net++', 'a b', 'data/x.npz', '', 'None', '1e-3'):
    try:
        result.append(ast.literal_eval(text))
    except (ValueError, SyntaxError) as error:
        result.append(text)
"""
    assert result_of(source).plain() == ["net++", "a b", "data/x.npz", "", None, 0.001]
