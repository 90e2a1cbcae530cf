"""`tf.contrib.cudnn_rnn`. The keys are those of a Saver's op in TensorFlow 1.15."""

import pytest
from graphs import interpret, sizes

from tflint_ckpt.core.events import Save

GRU = "a/cudnn_gru/rnn/multi_rnn_cell/cell_0/cudnn_compatible_gru_cell"
LSTM = "cudnn_lstm/stack_bidirectional_rnn/cell_{}/bidirectional_rnn/{}/cudnn_compatible_lstm_cell"
CASES = {
    'with tf.variable_scope("a"):\n    y, (h,) = cudnn.CudnnGRU(1, 4)(x)': {
        "a/cudnn_gru/opaque_kernel": [None],
        f"{GRU}/gates/kernel": [7, 8],
        f"{GRU}/gates/bias": [8],
        f"{GRU}/candidate/input_projection/kernel": [3, 4],
        f"{GRU}/candidate/input_projection/bias": [4],
        f"{GRU}/candidate/hidden_projection/kernel": [4, 4],
        f"{GRU}/candidate/hidden_projection/bias": [4],
    },
    'y, (h, c) = cudnn.CudnnLSTM(2, 5, direction="bidirectional")(x)\ntf.layers.dense(y, 1)': {
        "cudnn_lstm/opaque_kernel": [None],
        **{
            f"{LSTM.format(index, way)}/{name}": shape
            for index, depth in enumerate((8, 15))
            for way in ("fw", "bw")
            for name, shape in (("kernel", [depth, 20]), ("bias", [20]))
        },
        "dense/kernel": [10, 1],
        "dense/bias": [1],
    },
    # Built by hand, its cells land outside its own scope.
    "layer = cudnn.CudnnRNNTanh(1, 6)\nlayer.build([7, 2, 3])\nlayer(x)": {
        "cudnn_rnn_tanh/opaque_kernel": [None],
        "rnn/multi_rnn_cell/cell_0/basic_rnn_cell/kernel": [9, 6],
        "rnn/multi_rnn_cell/cell_0/basic_rnn_cell/bias": [6],
    },
}


@pytest.mark.parametrize(("code", "keys"), CASES.items())
def test_a_saver_writes_the_opaque_weights_and_their_cells(code, keys):
    outcome = interpret(
        "import tensorflow as tf\nfrom tensorflow.contrib import cudnn_rnn as cudnn\n"
        f"x = tf.placeholder(tf.float32, [7, 2, 3])\n{code}\n"
        'tf.train.Saver().save(tf.Session(), "m")'
    )
    [save] = (event for event in outcome.rt.findings.events if isinstance(event, Save))
    assert outcome.gaps == []
    assert {each.key: sizes(each.shape) for each in save.inventory.variables} == keys
