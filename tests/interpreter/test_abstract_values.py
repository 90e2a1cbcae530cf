"""What the interpreter knows, and admits to not knowing, when some values are unknown."""

import pytest
from snippets import interpret

from tflint_ckpt.core.text import display
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Unknown

KNOWN = {
    "both arms agree": ("if unknown: x = 1\nelse: x = 1\nresult = x", 1),
    "an arm that raises is dropped": ("x = 1\nif unknown:\n x = 2\n raise OSError\nresult = x", 1),
    "an arm that exits is dropped": ("x = 1\nif unknown:\n x = 2\n exit()\nresult = x", 1),
    "arms do not see each other": ("xs = []\nif unknown: xs.append(1)\nelse: result = len(xs)", 0),
    "an early return has no say in what follows": (
        "def f():\n global result\n x = 1\n if unknown:\n  x = 2\n  return\n assert x\n"
        " result = x\nf()",
        1,
    ),
    "a common prefix of lists": ("xs = [1]\nif unknown: xs.append(2)\nresult = xs[0]", 1),
    "other entries of a dict": ("d = {1: 2}\nif unknown: d[3] = 4\nresult = d[1]", 2),
    "the items of either dict": (
        "from collections import defaultdict\n"
        "a, b, d = defaultdict(int, n=1, m=2), defaultdict(int, n=1, m=3), {'k': 4}\n"
        "for key, value in (a if unknown else b).items():\n d[key] = value\n"
        "result = d['k'], d['n']",
        (4, 1),
    ),
    "a test for None": ("x = 'a' if unknown else None\nif x is not None: result = x", "a"),
    "either callee": ("f = abs if unknown else int\nresult = f(3)", 3),
    "a handler that cannot run": ("try: result = 1\nexcept Exception: result = 2", 1),
    "what a loop leaves alone": ("result = 1\nfor x in unknown: y = x", 1),
    "the last counter of a long loop": ("for result in range(10**9): pass", 10**9 - 1),
    "the length of a shuffled list": (
        "import random\nxs = [1, 2]\nrandom.shuffle(xs)\nresult = len(xs)",
        2,
    ),
    "the start of a text": ("result = ('model-%d' % unknown).startswith('model')", True),
    "the type of a text": ("result = isinstance('model-%d' % unknown, str)", True),
    "a decisive item": ("result = any([unknown, 1])", True),
    "an entry after unknown ones": ("d = dict(**unknown)\nd['a'] = 1\nresult = d['a']", 1),
}

UNKNOWN = {
    "arms that disagree": "result = 1 if unknown else 2",
    "early returns": "def f():\n if unknown: return 1\n return 2\nresult = f()",
    "a return from a loop": "def f():\n for x in unknown: return 1\n return 2\nresult = f()",
    "an attribute": "class A: x = 1\na = A()\nif unknown: a.x = 2\nresult = a.x",
    "an attribute of one arm": "class A: pass\na = A()\nif unknown: a.x = 2\n"
    "result = hasattr(a, 'x')",
    "a key of one arm": "d = {}\nif unknown: d[1] = 2\nresult = 1 in d",
    "a key that may be overwritten": "d = {1: 2}\nd.update(unknown)\nresult = d[1]",
    "a list under an unknown key": "d = {1: [], 2: []}\nd[unknown].append(1)\nresult = len(d[1])",
    "one of two lists": "a, b = [1], [2]\n(a if unknown else b)[0] = 3\nresult = a[0]",
    "a buffer that is written to": "import io\nf = io.StringIO()\nprint(1, file=f)\n"
    "result = f.getvalue()",
    "a length": "xs = []\nif unknown: xs.append(1)\nresult = len(xs)",
    "a call that may raise": "try:\n unknown()\n result = 1\nexcept OSError: result = 2",
    "a count of unknown iterations": "result = 0\nfor x in range(unknown): result += 1",
    "a count of very many iterations": "result = 0\nfor x in range(10**9): result += 1",
    "a loop that may break": "for result in range(3):\n if unknown: break",
    "an unknown condition of a loop": "result = 0\nwhile unknown: result += 1",
    "a shuffled item": "import random\nxs = [1, 2]\nrandom.shuffle(xs)\nresult = xs[0]",
    "a sorted item": "result = sorted([2, unknown])[0]",
    "a minimum": "result = min(2, unknown)",
    "a sum": "result = sum([1] * unknown)",
    "a type test": "result = isinstance(unknown, int)",
    "an attribute set by an unknown name": "class A: pass\na = A()\na.x = 1\n"
    "setattr(a, unknown, 2)\nresult = a.x",
    "a method picked by an unknown name": "class A:\n def a(s): return 1\n def b(s): return 2\n"
    "result = getattr(A(), unknown)()",
    "a huge power": "result = 9**9**9",
    "a huge text": "result = 'a'.ljust(10**12)",
    "a huge list": "result = len([0] * 10**12)",
    "a huge factorial": "import math\nresult = math.factorial(10**9)",
    "a huge product": "from itertools import *\nresult = len([*product(range(99), repeat=9)])",
    "a slow pattern": "import re\nresult = re.match('(a+)+$', 'a' * 99 + 'b') is None",
}

FROM_THE_FLAG = [
    "n * 2 + 1",
    "int(str(n))",
    "max(n, 100)",
    "len(range(n))",
    "len([0 for _ in range(n)])",
    "sum([n, 1])",
    "'a{}'.format(n).upper()",
    "[5, 6, 7][n]",
    "{2: 'a'}.get(n)",
    "1 if n > 1 else 0",
    "int(unknown + n)",
    "len(range(unknown + n))",
    "__import__('math').ceil(n / 3)",
]


@pytest.mark.parametrize("title", KNOWN)
def test_stays_known(title: str) -> None:
    source, expected = KNOWN[title]
    assert interpret(source).result.plain() == expected


@pytest.mark.parametrize("title", UNKNOWN)
def test_is_not_claimed(title: str) -> None:
    result = interpret(UNKNOWN[title]).result
    assert isinstance(result, Unknown)
    with pytest.raises(NotKnown):
        result.plain()


@pytest.mark.parametrize("expression", FROM_THE_FLAG)
def test_origins_are_kept(expression: str) -> None:
    result = interpret(f"n = flag('--n', 2)\nresult = {expression}").result
    assert [origin.name for origin in result.origins] == ["--n"]


def test_an_assignment_depends_on_the_condition_around_it() -> None:
    result = interpret("result = 1\nif flag('--big', False):\n    result = 2").result
    assert (result.plain(), [origin.name for origin in result.origins]) == (1, ["--big"])


def test_methods_are_the_alternatives_of_a_flag_that_picks_one() -> None:
    outcome = interpret("""
        class Nets:
            def small(self): return 1
            def large(self): return 2
            def _helper(self): return 3
        result = getattr(Nets(), flag("--net", "small"))
    """)
    (setting,) = outcome.rt.settings.seen.values()
    assert setting.alternatives == ("small", "large")
    assert outcome.result.origins == {setting.origin}


def test_text_keeps_its_known_parts() -> None:
    outcome = interpret("result = '/'.join(['logs', 'run-{}'.format(unknown), f'{1}.ckpt'])")
    assert display(outcome.result.text(outcome.rt)) == "logs/run-*/1.ckpt"


@pytest.mark.parametrize(
    "source",
    ["exec('x = 1')", "eval(unknown)", "import importlib\nimportlib.import_module(unknown)"],
)
def test_code_that_is_not_followed_leaves_a_gap(source: str) -> None:
    assert len(interpret(source).gaps) == 1


def test_endless_recursion_leaves_a_gap() -> None:
    assert interpret("def f(n): return f(n + 1)\nf(0)").gaps == [
        "the recursion of `f` is not followed"
    ]


def test_the_budget_stops_a_run(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("tflint_ckpt.interpreter.limits.RUN_STEPS", 1_000)
    stopped = interpret("def f(n): return n and f(n - 1) + f(n - 1)\nf(40)").stopped
    assert stopped is not None
    assert "budget" in stopped.message


def test_an_uncaught_exception_stops_a_run() -> None:
    stopped = interpret("x = 1\nraise ValueError(x)").stopped
    assert stopped is not None
    assert (stopped.location.line, stopped.message) == (2, "the program raises ValueError here")


def test_an_arm_that_is_not_taken_leaves_no_gap() -> None:
    assert interpret("def f(): pass\nif flag('deep', False): f(1)").gaps == []
