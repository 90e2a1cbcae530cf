"""A size that training takes from its data and stores is the same for the script that reads it."""

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project

COMMON = """
import argparse, json, pickle, tensorflow as tf
class Labels:
    def __init__(self, words):
        self.classes = sorted(set(words))
def build(size):
    return tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(size)])
def store(value):
    with open("out/meta.pkl", "wb") as file:
        pickle.dump(value, file)
def stored():
    with open("out/meta.pkl", "rb") as file:
        return pickle.load(file)
"""
TRAIN = """
from common import *
words = open("data/train.txt").read().split()
vocab = {{word: index for index, word in enumerate(sorted(set(words)))}}
{}
model = build(size)
model.compile("sgd", "mse")
model.fit(tf.zeros((1, 4)), tf.zeros((1, 1)))
model.save_weights("out/model.h5")
"""
PREDICT = """
from common import *
{}
model = build(size)
model.load_weights("out/model.h5")
model.predict(tf.zeros((1, 4)))
"""
VOCAB = "store(vocab); size = len(vocab)"
JSON = "size = len(vocab); json.dump({'size': size, 'words': len(words)}, open('out/c.json', 'w'))"
TOKENIZER = """
tokenizer = tf.keras.preprocessing.text.Tokenizer()
tokenizer.fit_on_texts(words)
store(tokenizer)
size = len(tokenizer.word_index) + 1
"""
REFIT = """
tokenizer = tf.keras.preprocessing.text.Tokenizer({})
tokenizer.fit_on_texts(open("data/train.txt").read().split())
size = len(tokenizer.word_index) + 1
"""


@pytest.fixture
def status(tmp_path, monkeypatch):
    def of_restore(train, predict):
        files = {
            "common.py": COMMON,
            "train.py": TRAIN.format(train),
            "predict.py": PREDICT.format(predict),
            "requirements.txt": "tensorflow==2.15.0",
        }
        monkeypatch.chdir(write(tmp_path, files))
        [result] = command.check([open_project()]).report.restores
        return result.status

    return of_restore


@pytest.mark.parametrize(
    ("train", "predict"),
    [
        (VOCAB, "size = len(stored())"),
        (JSON, "size = json.load(open('out/c.json'))['size']"),
        ("store(vocab); size = len(vocab) + 1", "size = len(stored()) + 1"),
        ("size = len(vocab); store({'size': size})", "size = stored()['size']"),
        ("store((words, vocab)); size = len(vocab)", "_, v = stored(); size = len(v)"),
        ("store({'v': vocab}); size = len(vocab)", "size = len(stored()['v'])"),
        ("x = Labels(words); store(x); size = len(x.classes)", "size = len(stored().classes)"),
        (TOKENIZER, "size = len(stored().word_index) + 1"),
        ("size = len(vocab); store(argparse.Namespace(n=size))", "size = stored().n"),
        (
            "json.dump(vocab, open('v.json', 'w')); size = len(vocab)",
            "size = len(json.load(open('v.json')))",
        ),
        (TOKENIZER, REFIT.format("")),
    ],
)
def test_a_size_that_is_read_back_fits(status, train, predict):
    assert status(train, predict) is Status.VERIFIED


@pytest.mark.parametrize(
    ("train", "predict"),
    [
        (VOCAB, "size = len(stored()) + 1"),
        (TOKENIZER, REFIT.format("lower=False")),
        (TOKENIZER, REFIT.format("").replace("train.txt", "test.txt")),
        (VOCAB, "v = stored(); v |= {'<unk>': 0}; size = len(v)"),
        (
            "store({'v': vocab}); size = len(vocab)",
            "d = stored(); d['v']['a'] = 0; size = len(d['v'])",
        ),
        (VOCAB, "v = stored(); v['<unk>'] = 0; size = len(v)"),
        (VOCAB, "v = stored(); v.pop('the'); size = len(v)"),
        (JSON, "size = json.load(open('out/c.json'))['words']"),
        ("store(vocab); vocab['<unk>'] = 0; size = len(vocab)", "size = len(stored())"),
        (f"{VOCAB}; store(words)", "size = len(stored())"),
        (f"{VOCAB}; store(eval(input()))", "size = len(stored())"),
        ("size = len(vocab); store(vocab if input() else words)", "size = len(stored())"),
        (
            "size = len(vocab)\nif input(): store(words)\nelse: store(vocab)",
            "size = len(stored())",
        ),
        (
            "size = len(vocab)\nif input(): store(vocab)\nelse: store(words)",
            "size = len(stored())",
        ),
        ("store((words, vocab)); size = len(vocab)", "v, _ = stored(); size = len(v)"),
        (
            "x = Labels(words); store(x); size = len(x.classes)",
            "x = stored(); x.classes.append('other'); size = len(x.classes)",
        ),
        (TOKENIZER, "t = stored(); t.fit_on_texts(['a']); size = len(t.word_index) + 1"),
    ],
)
def test_another_size_is_not_verified(status, train, predict):
    assert status(train, predict) is Status.UNVERIFIED
