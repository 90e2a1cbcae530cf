"""What is not known fits when both sides get it in the same way, and never otherwise."""

# ruff: noqa: E501

import re
from textwrap import dedent

import pytest
from trees import write

import tflint_ckpt
from tflint_ckpt.commands import check as command
from tflint_ckpt.discovery.opening import open_project

HEAD = """
import argparse, collections, glob, json, os, pickle, random, time
import numpy as np, pandas as pd, tensorflow as tf
import corpus, sonnet as snt
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, required=True)
parser.add_argument("--depth", type=int, required=True)
args = parser.parse_args()
x, session = tf.placeholder(tf.float32, [None, 8]), tf.Session()
tf.get_variable("first", [2])
"""
SAVE = '\ntf.train.Saver().save(session, "out/m")\n'
RESTORE = '\ntf.train.Saver().restore(session, "out/m")\n'
RESUME = '\nif tf.train.latest_checkpoint("out"):\n    ' + RESTORE[1:]


@pytest.fixture
def judge(tmp_path, monkeypatch):
    def verdict(**scripts):
        files = {f"{name}.py": HEAD + code for name, code in scripts.items()}
        monkeypatch.chdir(write(tmp_path, {"requirements.txt": "tensorflow==1.15.5", **files}))
        [result] = command.check([open_project()]).report.restores
        return result

    return verdict


def filled(code, choice):
    code = dedent(code).replace("@", choice)
    return code + '\ntf.get_variable("w", [n, 3])' if re.search(r"\bn = ", code) else code


ROWS = 'rows = [line.split() for line in open("a")]\n'
REBOUND = "k = 1\ng = {}\nk = @\nn = {}"
GRAPHS = """
def block():
    snt.Linear(4)(tf.zeros([1, 8]))
def reset():
    global session
    tf.reset_default_graph()
    session = tf.Session()
    tf.get_variable("first", [2])
"""
# Each program, with two texts for its `@` that may make it build different variables.
CASES = {
    "flag": ("n = args.@", "width", "depth"),
    "arithmetic": ("n = args.width * 2 + @", "1", "2"),
    "division": ("n = int(args.width / @)", "2", "3"),
    "file": ('n = len(open("@").read().split())', "a.txt", "b.txt"),
    "lines": ('f = open("a")\n@\nn = len(f.readlines())', "", "f.readline()"),
    "set": ('n = len(set(open("a").read()@))', "", ".lower()"),
    "sorted set": ('n = len(sorted(set(open("a").read()))[@])', "0", "1"),
    "json": ('n = json.load(open("a"))["@"]', "units", "heads"),
    "defaults": ('c = {"n": 4}\nfor k, v in json.load(open("@")).items():\n    c[k] = v\nn = c["n"]', "a", "b"),
    "pickle": ('a, b = pickle.load(open("a", "rb"))\nn = len(@)', "a", "b"),
    "array": ('n = np.load("a.npy").shape[@]', "1", "2"),
    "array of lists": ('n = np.array([l.split(@) for l in open("a")]).shape[1]', "", '","'),
    "table": ('t = pd.read_csv("a")\n@\nn = t.shape[1]', "", 't["extra"] = 1'),
    "alias": ('t = corpus.load()\nu = t.words\n@\nn = len(t.words)', "", 'u.append("eos")'),
    "method": ('t = corpus.Tokens()\nt.fit("a")\n@\nn = t.size', "", 't.fit("b")'),
    "handed over": ("t = corpus.load()\n@\nn = len(t)", "", "corpus.prune(t)"),
    "listing": ('n = len(os.listdir("@"))', "train", "test"),
    "filtered listing": ('n = len([d for d in os.listdir("a") if d != "@"])', "x", "y"),
    "generator": ('n = sum(@ for line in open("a"))', "1", "2"),
    "rebound before a generator runs": (REBOUND.format('(l for l in open("a") if len(l) > k)', "len(list(g))"), "2", "3"),
    "rebound before a filter runs": (REBOUND.format('filter(lambda l: len(l) > k, open("a"))', "len(list(g))"), "2", "3"),
    "rebound below another generator": (REBOUND.format('enumerate(l for l in open("a") if len(l) > k)', "len(list(g))"), "2", "3"),
    "rebound before a library consumes it": (REBOUND.format('(l[:k] for l in open("a"))', "corpus.count(g)"), "2", "3"),
    "changed before a generator runs": (ROWS + "g = (r for r in rows if r)\n@\nn = len(list(g))", "", "rows.pop()"),
    "changed before it is numbered": (ROWS + "g = enumerate(rows)\n@\nn = len(list(g))", "", "rows.pop()"),
    "seeded sample": ('n = pd.read_csv("a").sample(9, random_state=@).label.nunique()', "1", "2"),
    "appended": ('words = open("a").readlines()\nwords.append(1)\n@\nn = len(words)', "", "words.pop()"),
    "extended": ('words = [@]\nwords += open("a").readlines()\nn = len(words)', "", "0"),
    "counter": ('n = len(collections.Counter(open("a").read()).most_common(@))', "9", "8"),
    "loop": (
        """
        least, words = @, {}
        for line in open("a"):
            for word in line.split():
                if len(word) > least and word not in words:
                    words[word] = len(words)
        n = len(words)
        """,
        "1",
        "2",
    ),
    "loop's start": ('n = @\nfor line in open("a"):\n    if line:\n        n = len(line)', "1", "2"),
    "loop's function": (
        'def keep(line):\n    return line.count(MARK)\nMARK = "@"\nn = 0\nfor line in open("a"):\n    n += keep(line)',
        "x",
        "y",
    ),
    "two results of a loop": ('a = b = 0\nfor l in open("a"):\n    a += 1\n    b += 2\nn = @', "a", "b"),
    "swapped names": ('a = b = 0\nfor l in open("a"):\n    @\nn = a', "a += 1; b += 2", "b += 1; a += 2"),
    "inner functions": ('def f():\n    def g(): return 1\n    def h(): return 2\n    return @()\nn = sum(f() for l in open("a"))', "g", "h"),
    "inherited method": (
        """
        class Base:
            def keep(self, line): return len(line) > self.least
        class Filter(Base):
            def keep(self, line): return super().keep(line)
        rule = Filter()
        rule.least = @
        n = len([line for line in open("a") if rule.keep(line)])
        """,
        "1",
        "2",
    ),
    "function's attribute": ('def f(l): return len(l) > f.k\nf.k = @\nn = len([l for l in open("a") if f(l)])', "1", "2"),
    "row": (ROWS + '@\nn = len(rows[0])', "", 'rows[0].append("eos")'),
    "each row": (ROWS + '@\nn = max(len(r) for r in rows)', "", 'for r in rows: r.append("eos")'),
    "rows by index": (ROWS + '@\nn = len(rows[0])', "", 'for i in range(len(rows)): rows[i] += [0]'),
    "padded rows": (ROWS + 'for r in rows: r.append(@)\nn = len(set(rows[0]))', '"eos"', '"."'),
    "unknown rows": ('rows = corpus.load()\ndef pad(r): r.append(0)\n@\nn = len(rows[0])', "", "for i, r in enumerate(rows): pad(r)"),
    "entry": ('rows = {l: l.split() for l in open("a")}\n@\nn = len(rows["k"])', "", 'rows["k"].append("eos")'),
    "method like a getter": ("t = corpus.load()\n@\nn = t.size", "", "batch = t.next_batch()"),
    "dropped result": ("t = corpus.load()\n@\nn = t.size", "", "t.split(0.8)"),
    "part handed over": ("t = corpus.load()\n@\nn = len(t.words)", "", "corpus.prune(t.words)"),
    "handed over in a list": ("t = corpus.load()\n@\nn = len(t)", "", "corpus.prune([t])"),
    "alias extended": ("t = u = corpus.load()\n@\nn = len(t)", "", "u += [1]"),
    "held": ("v = corpus.Vocabulary()\nt = corpus.Data(v)\n@\nn = t.size", "", "v.add(1)"),
    "either": ("a, b = corpus.load(1), corpus.load(2)\nt = a if args.width else b\n@\nn = len(a)", "", "t.add(1)"),
    "reader": ('import csv\nf = open("a")\nrows = csv.reader(f)\n@\nn = len(list(rows))', "", "f.readline()"),
    "setattr": ("t = corpus.load()\n@\nn = t.size", "", 'setattr(t, "size", 3)'),
    "heap": ("import heapq\nt = corpus.load()\n@\nn = len(t)", "", "heapq.heappush(t, 3)"),
    "two items": ('pairs = [(len(l), 2) for l in open("a")]\na, b = pairs[0], pairs[1]\nn = @[0]', "a", "b"),
    "two pickles": ('import gzip\nf = gzip.open("a")\na, b = pickle.load(f), pickle.load(f)\nn = len(@)', "a", "b"),
    "two arrays": ('f = open("a", "rb")\na, b = np.load(f), np.load(f)\nn = len(@)', "a", "b"),
    "iterator": ('lines = iter(open("a").readlines())\n@\nn = len(list(lines))', "", "for line in lines: break"),
    "dotted flags": (
        'p = argparse.ArgumentParser()\nfor name in "ab":\n    p.add_argument(f"--{name}.size", dest=name, type=int, required=True)\nn = p.parse_args().@',
        "a",
        "b",
    ),
    "axis": ("tf.layers.batch_normalization(snt.nets.mlp(x), @)", "1", "2"),
    "condition": ("n = 4 if args.@ else 8", "width", "depth"),
    "arms": ("a, b = @\nif args.width > 2:\n    n = a\nelse:\n    n = b", "4, 8", "8, 4"),
    "early return": (
        "def size():\n    if args.width:\n        if args.depth > @:\n            return 1\n    return 2\nn = size()",
        "1",
        "2",
    ),
    "kernel": ("tf.layers.dense(tf.layers.dense(x, args.@), 3)", "width", "depth"),
    "flattened": (
        "tf.layers.dense(tf.layers.flatten(tf.layers.conv2d(tf.placeholder(tf.float32, [None, args.width, 9, 3]), 4, 3, (@, 1))), 2)",
        "1",
        "2",
    ),
    "guard": ('if args.@ > 1:\n    tf.get_variable("gate", [1])', "depth", "width"),
    "guarded number": (
        "if args.@ > 1:\n    x = tf.layers.dense(x, 8)\ntf.layers.dense(x, 2)",
        "depth",
        "width",
    ),
    "count": ("for i in range(args.@):\n    x = tf.layers.dense(x, 8)\ntf.layers.dense(x, 2)", "depth", "width"),
    "late iteration": ("for i in range(args.depth):\n    x = tf.layers.dense(x, 8 + (i > @))", "5", "6"),
    "block": ("snt.Linear(@)(x)", "4", "5"),
    "block's input": ("snt.Linear(4)(x[:, :@])", "2", "3"),
    "block's vector": ("snt.Bias()(tf.zeros([@]))", "4", "5"),
    "block before a reset": (GRAPHS + "@", "block(); reset()", "reset(); block()"),
    "block after a reset": (GRAPHS + "@", "reset(); block()", "block(); reset()"),
    "block's scope": ('with tf.variable_scope("@"):\n    snt.Linear(4)(x)', "a", "b"),
    "block's output": ("tf.layers.dense(snt.nets.mlp(x, 4)@, 2)", "", "[:, :2]"),
    "blocks": ("for _ in range(@):\n    tf.contrib.layers.gdn(x)", "1", "2"),
    "guarded block": ("if args.@:\n    tf.contrib.layers.gdn(x)", "depth", "width"),
}  # fmt: skip


@pytest.mark.parametrize(("code", "one", "other"), CASES.values(), ids=CASES)
def test_only_the_same_construction_is_verified(judge, code, one, other):
    def status(restored):
        result = judge(train=filled(code, one) + SAVE, infer=filled(code, restored) + RESTORE)
        return result.status.value, result.gaps

    assert status(one) == ("verified", ())
    assert status(other)[0] == "unverified"


UNREPEATABLE = [
    "n = int(time.time()) % 5",
    "n = random.randint(1, 9)",
    "n = np.random.randint(9)",
    'n = pd.read_csv("a").sample(9).label.nunique()',
    "n = session.run(tf.random_uniform([], 1, 9, tf.int32))",
    "n = int(session.run(tf.random_uniform([2], 1, 9, tf.int32) + 1)[0])",
    'n = len(os.listdir("a")[0])',
    'n = len(list(set(open("a").readlines()))[0])',
    'for name in glob.glob("a/*"):\n    n = len(name)',
    'n = 4 if os.path.exists("out") else 8',
    'n = 4 if tf.train.latest_checkpoint("out") else 8',
    'n = len(set(open("a")).pop())',
    'n = ord(max(set(open("a").read()), key=corpus.rank))',
]


@pytest.mark.parametrize("code", UNREPEATABLE)
def test_what_does_not_repeat_is_the_same_only_within_a_process(judge, code):
    code = filled(code, "")
    assert judge(train=code + SAVE + RESTORE).status.value == "verified"
    assert judge(train=code + RESUME + SAVE).status.value == "unverified"
    assert judge(train=code + SAVE, infer=code + RESTORE).status.value == "unverified"


@pytest.mark.parametrize(
    "size",
    [
        "random.randint(1, 9) + @",
        "random.randint(1, @)",
        "np.random.randint(9) + @",
        "np.random.randint(@)",
        "max(@, int(time.time()) % 5)",
        "corpus.width(np.random.randint(9), @)",
        "[@, 4][random.randrange(2)]",
        "@ if random.random() < 0.5 else 4",
    ],
)
def test_chance_does_not_repeat_beside_a_value_without_identity(judge, size):
    code = filled(f"n = {size}", "eval(corpus.text())")
    assert judge(train=code + RESUME + SAVE).status.value == "unverified"


def test_two_lists_from_one_of_unknown_length_are_not_one(judge):
    code = 'rows = [[len(l), 2] for l in open("a")]\na, b = rows.pop(), rows.pop()\nn = @[0]'
    result = judge(train=filled(code, "a") + SAVE, infer=filled(code, "b") + RESTORE)
    assert result.status.value == "unverified"


@pytest.mark.parametrize(
    ("saved", "restored", "status"),
    [
        ("tf.global_variables()", "", "verified"),
        ("", "tf.trainable_variables()", "verified"),
        ("tf.trainable_variables()", "tf.trainable_variables()", "verified"),
        ("tf.trainable_variables()", "", "unverified"),
        ('tf.global_variables("first")', "tf.global_variables()", "unverified"),
        ('[v for v in tf.global_variables() if "norm" not in v.name]', "", "unverified"),
    ],
)
def test_a_var_list_may_leave_out_what_a_block_hides(judge, saved, restored, status):
    def script(transfer, var_list):
        return "snt.BatchNorm()(x)" + transfer.replace("Saver()", f"Saver({var_list})")

    assert judge(train=script(SAVE, saved), infer=script(RESTORE, restored)).status.value == status


KERAS_NET = """
import argparse, keras, keras_cv, tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--depth", type=int, required=True)
depth = parser.parse_args().depth
class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.head = keras.layers.Dense(2)
        {}
    def call(self, x):
        {}
        return self.head(x)
model = Net()
model(tf.ones((1, 8)))
root = tf.train.Checkpoint(model=model)
"""
EACH = "for layer in self.parts: x = layer(x)"
ASIDE = "x += tf.reduce_sum(self.opt_flow(x))"


@pytest.mark.parametrize(
    ("made", "called", "restored_width", "status"),
    [
        ("self.parts = [keras.layers.Dense(@) for _ in range(depth)]", EACH, "8", "unverified"),
        ("self.parts = [keras_cv.layers.Mix(@)]", EACH, "8", "unverified"),
        ("self.opt_flow = keras_cv.layers.Mix(@)", ASIDE, "8", "verified"),
        ("self.opt_flow = keras_cv.layers.Mix(@)", ASIDE, "9", "unverified"),
    ],
)
def test_a_checkpoint_has_to_hold_the_unknown_parts(tmp_path, made, called, restored_width, status):
    code = KERAS_NET.format(made, called)
    files = {
        "requirements.txt": "tensorflow==2.22.0",
        "train.py": code.replace("@", "8") + 'root.write("m")',
        "infer.py": code.replace("@", restored_width) + 'root.read("m")\nmodel(tf.ones((1, 8)))',
    }
    [result] = command.check([open_project(cwd=write(tmp_path, files))]).report.restores
    assert result.status.value == status
    assert any("where a checkpoint finds" in each for each in result.assumes) == (not result.gaps)


def test_a_script_that_resumes_needs_no_identity(judge):
    result = judge(train=filled("n = eval(corpus.text())", "") + RESUME + SAVE)
    assert result.status.value == "verified"
    assert "both runs get the same arguments and data" in result.assumes


def test_a_proof_lists_what_it_assumes(judge):
    code = filled('n = args.width + len(open("vocab.txt").read())', "")
    assert judge(train=code + SAVE, infer=code + RESTORE).assumes == (
        "both runs get the same `--width`",
        "both runs get the same `vocab.txt`",
    )


def test_the_note_names_both_sources_of_a_size(judge):
    code = 'n = len(open("@").read())'
    result = judge(train=filled(code, "a.txt") + SAVE, infer=filled(code, "b.txt") + RESTORE)
    assert "`b.txt` here, and from `a.txt` at train.py" in result.gaps[-1].message


@pytest.mark.parametrize(
    "code", ["snt.Linear(4)(tf.zeros([@, 8]))", "snt.Embed(9)(tf.placeholder(tf.int32, [@]))"]
)
def test_a_block_fits_whatever_the_batch_size(judge, code):
    for size in ("1", "32"):
        result = judge(train=filled(code, "32") + SAVE, infer=filled(code, size) + RESTORE)
        assert result.status.value == "verified"
        assert any("batch size" in each for each in result.assumes) == (size != "32")


@pytest.mark.parametrize("made", ["corpus.Tokens()", 'pickle.load(open("a", "rb"))'])
@pytest.mark.parametrize("restored", ["", 'i = t.encode("a")', 'i = t.encode("b")'])
def test_a_proof_names_the_method_that_it_takes_to_change_nothing(judge, made, restored):
    code, saved = f"t = {made}\n@\nn = t.size", 'i = t.encode("a")'
    result = judge(train=filled(code, saved) + SAVE, infer=filled(code, restored) + RESTORE)
    assert result.status.value == "verified"
    assert any("`encode` leaves" in each for each in result.assumes) == (restored != saved)


@pytest.mark.parametrize(
    "code",
    [
        "bar = tqdm.trange(3)\nfor i in bar:\n    bar.set_description('a')",
        "bar = tqdm.tqdm([1, 2])\nbar.set_postfix(done=bar.n)",
        "iter(tf.data.Dataset.range(3)).next()",
        "iter([1]).__next__()",
    ],
)
def test_a_member_that_exists_is_not_assumed(judge, code):
    assert judge(train=f"import tqdm\n{code}" + SAVE, infer=RESTORE).assumes == ()


def test_only_the_numbers_after_an_unknown_part_are_listed_as_uncertain(tmp_path, monkeypatch):
    code = "tf.layers.dense(x, 2)\nsnt.mlp(x)\ntf.layers.dense(x, 2)\ntf.get_variable('last', [])"
    files = {"requirements.txt": "tensorflow==1.15.5", "train.py": HEAD + code + SAVE}
    monkeypatch.chdir(write(tmp_path, files))
    [listing] = tflint_ckpt.variables("train.py")
    assert [v.key for v in listing.inventory.variables if not v.certain] == [
        "dense_1/kernel",
        "dense_1/bias",
    ]


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [("", "snt.Adam().apply(x)", "verified"), ("snt.nets.mlp(x)", "", "unverified")],
)
def test_a_block_of_training_alone_clouds_only_later_numbers(judge, before, after, status):
    model = "\ntf.layers.dense(x, 2)\n"
    assert judge(train=before + model + after + SAVE, infer=model + RESTORE).status.value == status


@pytest.mark.parametrize(("index", "is_assumed"), [("0", False), ("args.depth", True)])
def test_a_dtype_that_is_not_known_is_a_stated_assumption(judge, index, is_assumed):
    code = 'tf.get_variable("w", [2], [tf.float32, tf.float64][{}])'
    result = judge(train=code.format(0) + SAVE, predict=code.format(index) + RESTORE)
    assert any("dtype" in each for each in result.assumes) is is_assumed
