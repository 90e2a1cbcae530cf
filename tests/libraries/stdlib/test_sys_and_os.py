import pytest
from launches import launch, native_launch, settings, sources

from tflint_ckpt.core.text import HOLE, display
from tflint_ckpt.interpreter.values import Unknown


def program(expression: str) -> str:
    return f"import glob, os, sys\nfrom pathlib import Path\nresult = {expression}"


@pytest.mark.parametrize(
    "expression",
    [
        "sys.argv[1], sys.argv[-1], len(sys.argv), sys.argv[1:], sys.argv[2:][0]",
        "'--infer' in sys.argv, '--train' in sys.argv[1:], [a for a in sys.argv]",
        "sys.version_info >= (3, 0), sys.version_info.major, sys.version_info[0]",
        "os.path.join('a', 'b/', 'c'), os.path.join('a', '/b'), os.path.normpath('a/../b/.')",
        "os.path.split('a/b.c'), os.path.splitext('a.b/c.d'), os.path.dirname('a')",
        "os.path.relpath('a/b', 'a'), os.path.isabs('a'), os.path.basename('a/b/')",
        "str(Path('a', './b') / 'c.d'), str('a' / Path('b')), str(Path('a/b').parents[1])",
        "Path('a/b.c').stem, Path('a/b.c').suffix, str(Path('a/b.c').with_suffix('.d'))",
        "Path('a') == Path('a/'), str(Path('a').parent), os.path.join(Path('a'), 'b')",
    ],
)
def test_agrees_with_cpython(expression):
    source, args = program(expression), "8 --infer"
    assert launch(source, args).result.plain() == native_launch(source, args)


def test_an_argument_is_named_by_its_position():
    result = launch(program("int(sys.argv[1:][1])"), "a 8").result
    assert (result.plain(), sources(result)) == (8, {"FLAG argv[2] (main.py:3)"})


def test_a_discovered_command_may_go_on():
    outcome = launch(program("sys.argv[1], len(sys.argv) > 1"), discovered=True)
    assert all(isinstance(item, Unknown) for item in outcome.result.parts())
    assert not settings(outcome)["argv[1]"].known


def test_an_overridden_argument_is_present():
    source = program("sys.argv[1] if len(sys.argv) > 1 else 'train'")
    assert launch(source, discovered=True, overrides={"argv[1]": "test"}).result.plain() == "test"


def test_a_word_looked_for_is_a_switch():
    outcome = launch(program("'--infer' in sys.argv"), overrides={"--infer": True})
    assert (outcome.result.plain(), settings(outcome)["--infer"].switch) == (True, True)


def test_the_search_path_steers_imports_and_exit_ends_the_run():
    source = """
        import os, sys
        sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "b"))
        import net
        result = sys.modules["net"].n
        sys.exit(0)
        result = 0
    """
    assert launch(source, files={"a/net.py": "n = 1", "b/net.py": "n = 2"}).result.plain() == 2


def test_only_the_environment_of_the_command_is_read(monkeypatch):
    monkeypatch.setenv("B", "ours")
    source = program("os.environ['A'], os.getenv('B'), os.environ.get('C', 3), 'D' in os.environ")
    result = launch(source, env=(("A", "1"),)).result
    assert result.plain() == ("1", None, 3, False)
    assert sources(result) == {f"ENVIRONMENT {name} (main.py:3)" for name in "ABCD"}


@pytest.mark.parametrize(
    ("expression", "pattern"),
    [
        ("os.environ['UNSET']", "*"),
        ("os.path.join(sys.argv[1], 'model.ckpt')", "*/model.ckpt"),
        ("os.path.dirname(sys.argv[1])", "*"),
        ("os.path.dirname('out/model-' + sys.argv[1])", "out"),
        ("os.path.abspath('out/' + sys.argv[1])", "/project/out/*"),
        ("os.path.expanduser('~/out')", "*/out"),
        ("sorted(glob.glob('out/model-[0-9]*.meta'))[-1]", "out/model-*.meta"),
        ("str(Path(sys.argv[1]) / 'a')", "*/a"),
    ],
)
def test_partly_known_paths_keep_their_pattern_and_origins(expression, pattern):
    outcome = launch(program(expression), HOLE)
    assert display(outcome.result.text(outcome.rt)) == pattern
    assert sources(outcome.result) or "~" in expression


def test_a_listing_is_unknown_data():
    outcome = launch(program("len(os.listdir('data'))"), files={"data/cat/1.txt": ""})
    assert isinstance(outcome.result, Unknown)
    assert sources(outcome.result) == {"DATA data (main.py:3)"}
    assert "data" in outcome.rt.disk.sought


def test_paths_follow_the_working_folder():
    source = program("os.chdir('a'), os.getcwd(), os.path.isfile('b'), os.path.isdir('b')")
    assert launch(source, files={"a/b": ""}).result.plain() == (None, "/project/a", True, False)
