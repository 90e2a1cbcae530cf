"""A random model as a tree, to be written for any release, and edits that keep its outputs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from benchmarks.conversions.catalog import SHAPES, WORDS, Catalog, Entry

MODELS = ("sequential", "functional", "layer", "model", "module")
"""The kinds of node that are objects of their own, and hold others."""
VOCABULARY = 12
STATISTICS = "layers.Normalization()"
"""Keras 3 cannot build it inside a class of the user's."""
_WIDTHS = (4, 6, 8, 10, 12)
_NESTED = {
    "sequential": ["sequential", "layer"],
    "functional": ["fork", "fork", "twice", "list", "sequential", "functional", "layer"],
    "model": ["fork", "twice", "list", "list", "dict", "sequential", "layer", "model"],
    "layer": ["fork", "list", "sequential"],
    "module": ["fork", "twice", "list", "dict", "module"],
}


@dataclass
class Node:
    kind: str
    """One of `MODELS`, or leaf, function, fork, heads, twice, list or dict."""
    word: str
    """Its attribute, variable, key or scope."""
    name: str = ""
    code: str = ""
    """A leaf's constructor, a function's or a fork's expression, or a class's name."""
    tf1: str = ""
    shape: tuple[int, ...] = ()
    """Of a model's input, without the batch."""
    members: list["Node"] = field(default_factory=list)
    is_frozen: bool = False
    is_reversed: bool = False
    """Its members are constructed last to first."""

    def walk(self) -> Iterator["Node"]:
        yield self
        for member in self.members:
            yield from member.walk()


@dataclass
class Drawing:
    """The state of drawing one model, from its input to its outputs."""

    random: Random
    catalog: Catalog
    without: tuple[str, ...] = ()
    """Kinds of node, and pieces of code, that are not to be drawn."""
    tensor: str = "vector"
    width: int = 4
    named_share: float = 0
    words: set[str] = field(default_factory=set)

    def model(self, kind: str) -> Node:
        random = self.random
        self.named_share = random.choice([0, 0, 0.5, 1])
        self.tensor = random.choice(list(self.catalog))
        root = Node(kind, "net", code="Net", shape=(*SHAPES[self.tensor], self.width))
        if self.tensor == "sequence" and random.random() < 0.6:
            root.shape = SHAPES["sequence"]
            root.members += self._embedding(kind)
        root.members += self._steps(kind, random.randint(2, 4), depth=0)
        if self.tensor != "vector":
            root.members.append(self._pooling(kind))
            self.tensor = "vector"
            root.members += self._steps(kind, random.randint(0, 2), depth=1)
        head = self.catalog["vector"][0]._replace(role="head")
        heads = [self._leaf(head, 3) for _ in range(2)]
        has_two = kind != "sequential" and random.random() < 0.25
        root.members.append(Node("heads", "heads", members=heads) if has_two else heads[0])
        return root

    def word(self, role: str) -> str:
        stem = self.random.choice(WORDS[role])
        word = next(
            w for n in range(1, 99) if (w := f"{stem}{n if n > 1 else ''}") not in self.words
        )
        self.words.add(word)
        return word

    def _node(self, kind: str, role: str) -> Node:
        word = self.word(role)
        return Node(kind, word, word if self.random.random() < self.named_share else "")

    def _leaf(self, entry: Entry, width: int) -> Node:
        node = self._node("leaf", entry.role)
        node.code = entry.code.format(m=self.width, n=width)
        node.tf1 = entry.tf1.replace("{n}", str(width))
        node.is_frozen = entry.code.startswith("layers.") and self.random.random() < 0.1
        return node

    def _embedding(self, parent: str) -> list[Node]:
        lookup = f"tf.nn.embedding_lookup(tf.get_variable({{scope}}, [{VOCABULARY + 1}, {{n}}]), x)"
        code = f"layers.Embedding({VOCABULARY + 1}, {{n}})"
        embedding = self._leaf(Entry("embedding", code, lookup), self.width)
        if "Lookup" in self.without or self.random.random() < 0.6:
            return [embedding]
        tokens = self.random.sample(range(VOCABULARY), VOCABULARY)
        given = self.random.choice([f"vocabulary={tokens}", f"max_tokens={VOCABULARY + 1}"])
        # A subclassed model is built by a call, which needs the vocabulary.
        given = f"vocabulary={tokens}" if parent == "model" else given
        return [self._leaf(Entry("plain", f"layers.IntegerLookup({given})"), 0), embedding]

    def _pooling(self, parent: str) -> Node:
        rank = len(SHAPES[self.tensor])
        mean = f"tf.reduce_mean(x, {list(range(1, rank + 1))})"
        if parent == "module":
            return Node("function", "pool", code=mean, tf1=mean)
        return Node("leaf", "pool", code=f"layers.GlobalAveragePooling{rank}D()", tf1=mean)

    def _steps(self, parent: str, count: int, depth: int) -> list[Node]:
        return [self._step(parent, depth) for _ in range(count)]

    def _entry(self, parent: str, *, has_width: bool = False) -> Entry:
        # Attention takes two arguments, which only a call of its own can give.
        without = (*self.without, "MultiHead") if parent == "sequential" else self.without
        entries = [e for e in self.catalog[self.tensor] if not any(w in e.code for w in without)]
        return self.random.choice([e for e in entries if "{n}" in e.code or not has_width])

    def _step(self, parent: str, depth: int) -> Node:
        random = self.random
        width = random.choice([self.width, *_WIDTHS])
        if depth > 1 or random.random() < 0.6:
            entry = self._entry(parent)
            while entry.code == STATISTICS and (depth or parent == "model"):
                entry = self._entry(parent)
            leaf = self._leaf(entry, width)
            self.width = width if "{n}" in entry.code else self.width
            return leaf
        kind = random.choice([each for each in _NESTED[parent] if each not in self.without])
        node = self._node(kind, "block")
        node.shape = (*SHAPES[self.tensor], self.width)
        if kind in MODELS:
            node.code = f"{node.word.title()}Block"
            node.members = self._steps(kind, random.randint(2, 3), depth + 1)
            return node
        entry = self._entry("sequential", has_width=True)
        width = width if kind == "fork" else self.width
        count = {"twice": 1, "fork": 2}.get(kind, random.randint(2, 3))
        node.members = [self._leaf(entry, width) for _ in range(count)]
        node.code = random.choice(["left - right", "left * 0.5 + right", "Subtract"])
        self.width = width
        return node

    def edit(self, root: Node) -> str:
        """Refactor the model in place, and say how."""
        edits = [self._rename, self._rename, self._rename_classes, self._rename_layers]
        edits += [self._wrap, self._wrap, self._unwrap, self._reorder]
        while True:
            edit = self.random.choice(edits)
            if edit(root):
                return edit.__name__.strip("_").replace("_", " ")

    def _some(self, nodes: list[Node]) -> list[Node]:
        return self.random.sample(nodes, min(len(nodes), self.random.randint(1, 3)))

    def _rename(self, root: Node) -> bool:
        classes = (node for node in root.walk() if node.kind in ("layer", "model", "module"))
        chosen = self._some([member for node in classes for member in node.members])
        for node in chosen:
            node.word = self._another(node.word)
        return bool(chosen)

    def _another(self, word: str) -> str:
        roles = (role for role, stems in WORDS.items() if word.rstrip("0123456789") in stems)
        return self.word(next(roles, "plain"))

    def _rename_classes(self, root: Node) -> bool:
        chosen = self._some([n for n in root.walk() if n.kind in ("layer", "model", "module")])
        for node in chosen:
            node.code = f"{self.word('block').title()}Unit"
        return bool(chosen)

    def _rename_layers(self, root: Node) -> bool:
        chosen = self._some([node for node in root.walk() if node.kind == "leaf"])
        for node in chosen:
            node.word = node.name = self._another(node.word)
        return bool(chosen)

    def _wrap(self, root: Node) -> bool:
        start = self.random.randrange(len(root.members) - 1)
        stop = min(start + self.random.randint(1, 3), len(root.members) - 1)
        if any(node.code == STATISTICS for node in root.members[start:stop]):
            return False
        block = self._node("module" if root.kind == "module" else "layer", "block")
        block.code, block.members = f"{block.word.title()}Block", root.members[start:stop]
        root.members[start:stop] = [block]
        return True

    def _unwrap(self, root: Node) -> bool:
        fits = ("sequential",) if root.kind == "sequential" else MODELS
        for index, member in enumerate(root.members):
            if member.kind in fits:
                root.members[index : index + 1] = member.members
                return True
        return False

    def _reorder(self, root: Node) -> bool:
        root.is_reversed = root.kind != "sequential"
        return root.is_reversed
