"""Numbers that come from data files, and the widths, counts and conditions made of them."""

from benchmarks.differential.choices import Choices
from benchmarks.differential.source import fill, indent

READING = {
    "file": ["data/train", "data/test"],
    "case": ["", ".lower()"],
    "index": ["0", "1"],
    "least": ["1", "2", "3"],
    "key": ["units", "heads"],
    "header": ["pass", "file.readline()", "next(file)"],
    "record": ["first", "second"],
    "specials": ["[]", "['<pad>']", "['<pad>', '<unk>']"],
    "edit": ["pass", "alias.append('<eos>')", "alias += ['<s>', '</s>']", "alias.pop()"],
    "padding": ["pass", "rows[0].append('<eos>')", "for row in rows: row.append('<eos>')"],
    "call": [
        "pass",
        "vocabulary.fit('data/test.txt')",
        "vocabulary.normalize()",
        "vocabulary.words.append('<unk>')",
        "corpus.prune(vocabulary.words)",
    ],
    "tallies": ["short += 1; total += 2", "total += 1; short += 2"],
}
# Each leaves a positive number in `n`.
SOURCES = [
    "n = len(set(open('{file}.txt').read(){case}.split()))",
    "with open('{file}.txt') as file:\n    {header}\n    n = len(file.readlines())",
    "index = dict.fromkeys({specials}, 0)\n"
    "for line in open('{file}.txt'):\n"
    "    for word in line{case}.split():\n"
    "        if len(word) > {least} and word not in index:\n"
    "            index[word] = len(index)\n"
    "n = len(index)",
    "seen = set({specials})\n"
    "for line in open('{file}.txt'):\n"
    "    seen.update(line{case}.split())\n"
    "n = len(seen)",
    "counts = collections.Counter(open('{file}.txt').read(){case})\n"
    "n = len({specials} + [letter for letter, times in counts.items() if times > {least}])",
    "rows = [line.split() for line in open('{file}.txt')]\n{padding}\nn = len(rows[{index}])",
    "pairs = [(len(line.split()), line) for line in open('{file}.txt')]\n"
    "first, second = pairs[0], pairs[1]\n"
    "n = {record}[0]",
    "short = total = 0\nfor line in open('{file}.txt'):\n    {tallies}\nn = total",
    "with open('{file}.pkl', 'rb') as file:\n"
    "    first = pickle.load(file)\n"
    "    second = pickle.load(file)\n"
    "n = len({record}[{index}])",
    "words, tags = pickle.load(open('{file}.pkl', 'rb'))\nalias = words\n{edit}\nn = len(words)",
    "n = json.load(open('{file}.json'))['{key}']",
    "n = np.load('{file}.npy').shape[{index}]",
    "n = int(np.load('{file}.npy')[{index}].max()) + 1",
    "n = len(np.unique(np.load('{file}.npy')[:{least}]))",
    "vocabulary = corpus.Vocabulary({least})\n"
    "vocabulary.fit('{file}.txt')\n"
    "{call}\n"
    "n = vocabulary.size",
]
ARITHMETIC = [
    *["n"] * 3,
    "n + {least}",
    "n * {least}",
    "n // {least} + 1",
    "min(n, 4 * {least})",
    "int(np.ceil(n / {least}))",
]
NAMES = ["size_a", "size_b"]
FIELDS = {
    "size": NAMES,
    "small": ["2", "3"],
    "width": ["{size}", "{size}", "{small}"],
    "count": ["{size} % {small} + 1"],
    "condition": ["{size} % {small}", "{size} > 3 * {small}", "not {size} % {small}"],
    "name": ["", "", ", name='{unique}'"],
    "bias": ["", ", use_bias=False"],
}
"""For the patterns that use the sizes."""


def definitions(c: Choices) -> list[str]:
    return [line for name in NAMES for line in _definition(c.within(name), name)]


def _definition(c: Choices, name: str) -> list[str]:
    lines = fill(c.settle("source", SOURCES), c, READING)
    [result] = fill(c.settle("arithmetic", ARITHMETIC), c, READING)
    if c.settle("in a function", [True, False]):
        return [
            f"def read_{name}():",
            *indent([*lines, f"return {result}"]),
            f"{name} = read_{name}()",
        ]
    return [*lines, f"{name} = {result}"]


def places(c: Choices) -> list[Choices]:
    """Those of a network's steps, of which the twin may swap two."""
    steps = [c.within(index) for index in range(c.settle("length", [2, 3]))]
    return c.pick("order", [steps, [steps[1], steps[0], *steps[2:]]])
