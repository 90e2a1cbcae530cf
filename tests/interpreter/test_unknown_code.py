"""What stays known when code without a model, or a condition that is not known, is involved."""

import pytest
from snippets import interpret

from tflint_ckpt.interpreter.signals import NotKnown

DATA = """
import json, logging, operator, zoo, gin, numba, collections, numpy as np
class Config:
    depth = 2
    def __init__(self):
        self.sizes = [1, 2]
config, sizes, table = Config(), [1, 2], {"a": [1]}
"""

UNKNOWN = [
    "zoo.tune(sizes); result = len(sizes)",
    "zoo.tune(options=table); result = table['a']",
    "inner = table['a']; zoo.tune([table]); result = inner",
    "zoo.tune(table); result = 'b' in table",
    "zoo.tune(config); result = config.depth",
    "zoo.Tuner().run(config); result = config.sizes",
    "np.random.default_rng(0).shuffle(sizes); result = sizes[0]",
    "other = {'a': 2}; (table if unknown else other).update(a=3); result = other['a']",
    "import concurrent.futures as c; c.ThreadPoolExecutor().submit(sizes.pop); result = sizes",
    "import atexit\ndef f(): sizes[0] = 3\natexit.register(f); result = sizes",
    "from unittest import mock\nwith mock.patch.dict(table, a=3): result = table['a'][0]",
    "import os\nif unknown: os.environ['N'] = '2'\nresult = os.getenv('N', '1')",
    "zoo.config.depth = 3; zoo.load(); result = zoo.config.depth",
    "g = (n for n in sizes); np.fromiter(g, int, 1); result = list(g)",
    "a = b = c = 1\nfor i in range(99999):\n a = b; b = c\n if i == 7777: c = 2\nresult = a",
    "unknown(sizes); result = sizes",
    "sizes.__iadd__([3]); result = sizes",
    "@gin.configurable\ndef f(a=1): return a\nresult = f()",
    "@gin.configurable\ndef f(a): return a\nresult = f()",
    "@gin.configurable\nclass A:\n def __init__(s, a=1): s.a = a\nresult = A().a",
    "@zoo.wrap\ndef f(a): return 1\nresult = f(1)",
    "@zoo.record\nclass A:\n a: int = 1\nresult = A(a=2).a",
    "class A(zoo.Base):\n a = 1\nclass B(A):\n b = 1\nresult = B(b=2).b",
    "class A(metaclass=zoo.Meta):\n a = 1\nresult = A().a",
    "other = Config(); (config if unknown else other).depth = 3; result = other.depth == 3",
    "log = []\ndef g():\n log.append(1)\n yield\nzoo.use(g()); result = log",
    "log = []\ndef g():\n log.append(1)\n yield\nnp.fromiter(g()); result = log",
    "import pydantic\nclass A(pydantic.BaseModel):\n a: int = 1\nresult = A(a='2').a",
    "import pydantic\nclass A(pydantic.BaseModel):\n a: int = 1\nresult = A(**unknown).a",
    "import pydantic\nclass A(pydantic.BaseSettings):\n a: int = 1\nresult = A().a",
    "import pydantic as p\nclass A(p.BaseModel):\n a: int = p.Field(1, alias='b')\nresult = A().a",
    "import pydantic as p\nclass A(p.BaseModel):\n a: int = 1\n @p.field_validator('a')\n"
    " @classmethod\n def v(cls, a): return 2 * a\nresult = A(a=1).a",
    "import pydantic as p\nclass A(p.BaseModel):\n b: int = 1\n a: int = 1\n"
    " @p.field_validator('a')\n @classmethod\n def v(cls, a, info): info.data['b'] = a\n"
    "result = A(a=2).b",
    "import attr\n@attr.s\nclass A:\n a = attr.ib(1, converter=abs)\nresult = A(-2).a",
]

KNOWN = {
    "import pydantic as p\nclass A(p.BaseModel):\n a: int = 1\n b: int = 1\n"
    " @p.field_validator('a')\n @classmethod\n def v(cls, a): return 2 * a\nresult = A(b=3).b": 3,
    "a = b = np.array([1, 2]); a += 1; result = b.tolist()": [2, 3],
    "from easydict import EasyDict\nclass C(EasyDict):\n a = b = 1\nresult = dict(C(b=2))": {
        "b": 2,
        "a": 1,
    },
    "print(sizes); logging.getLogger().info('%s', sizes); result = sizes": [1, 2],
    "json.dump(table, open('f', 'w')); np.median(sizes); result = [table, sizes]": [
        {"a": [1]},
        [1, 2],
    ],
    "pair = (1, 2); zoo.tune(pair); result = pair": (1, 2),
    "@gin.configurable\ndef f(a=1): return a\nresult = f(2)": 2,
    "@numba.jit\ndef f(a=1): return a\nresult = f()": 1,
    "picked = sizes if flag('wide', True) else None; picked.append(3); result = sizes": [1, 2, 3],
    "picked = table[flag('key', 'a')]; table['a'].append(3); result = picked": [1, 3],
    "def f():\n try:\n  if unknown: return\n finally:\n  sizes[0] = 5\nf(); result = sizes": [5, 2],
    "import pydantic as p\nclass A(p.BaseModel):\n a: int = 1\n b: list[int] = p.Field([2])\n"
    "result = [A().a, A(a=3).model_dump(), A.model_validate({'b': (4,)}).b]": [
        1,
        {"a": 3, "b": [2]},
        [4],
    ],
    "import attr\n@attr.s\nclass A:\n a = attr.ib(1)\n b = attr.ib(factory=list)\n"
    "result = [A(2).a, A().b]": [2, []],
    "import attrs\n@attrs.define\nclass A:\n a: int = 1\nresult = A(a=2).a": 2,
    "import pydantic as p\nclass A(p.BaseModel):\n a: int = 1\n @p.computed_field\n @property\n"
    " def b(s): return s.a + 1\n @p.computed_field(repr=False)\n def c(s): return 5\n"
    "result = [A(a=2).b, A().model_dump()]": [3, {"a": 1, "b": 2, "c": 5}],
}


@pytest.mark.parametrize("source", UNKNOWN)
def test_what_may_have_changed_is_unknown(source):
    result = interpret(DATA + source).result
    with pytest.raises(NotKnown):
        result.plain()


@pytest.mark.parametrize("source", KNOWN)
def test_what_cannot_have_changed_stays_known(source):
    assert interpret(DATA + source).result.plain() == KNOWN[source]


def test_a_module_of_the_project_is_patched_by_name():
    source = """
        from unittest import mock
        import net.sizes
        with mock.patch("net.sizes.WIDTH", 8):
            inside = net.sizes.width()
        result = [inside, net.sizes.width()]
    """
    others = {"net/__init__.py": "", "net/sizes.py": "WIDTH = 4\ndef width(): return WIDTH"}
    assert interpret(source, others).result.plain() == [8, 4]
