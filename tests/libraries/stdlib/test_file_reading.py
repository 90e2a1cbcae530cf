import pytest
from launches import launch, native_launch, settings, sources

from tflint_ckpt.interpreter.values import Unknown

FILES = {
    "words.txt": "a b\r\nc\r\nd,e",
    "net.json": '{\r\n"note": "a \\": b",\r\n"test": {"sizes": [1, 2],\r\n  "height": 4},\r\n'
    '"layers": [{"units": 8}]}',
    "net.yaml": "base: &base\n  height: 4\n  rate: 1e-3\ntest:\n  <<: *base\n  on: [1, ~]\n",
    "net.ini": "[DEFAULT]\nroot = out\n[test]\n; note\nHeight: 4\nbias = no\npath = %(root)s/a%%\n",
    "net.toml": 'rate = 1e-3\n[test]  # note\nsizes = [\n  [1],\n]\n"a".height = 4\n'
    "[[layers]]\nunits = 8\n[[layers]]\nunits = 9\n[layers.norm]\nshape = {axis = 1}\n",
    "vocab.json": '{"a": 0, "b": 1, "c": 2}',
}
TOML = "tomli.load(open('net.toml', 'rb'))"


def program(expression: str) -> str:
    return (
        "import argparse, codecs, configparser, csv, json, pathlib, pickle, sys, tomli, yaml\n"
        "ini = configparser.ConfigParser(); f = open('words.txt')\n"
        f"result = {expression}\n"
        "f.close()"
    )


@pytest.mark.parametrize(
    "expression",
    [
        "f.read(2), f.readline(), next(f), f.readlines(), f.read()",
        "[line for line in f], open('words.txt', 'rb').read()",
        "list(csv.reader(f)), pathlib.Path('words.txt').read_text()",
        "json.load(open('net.json')), json.loads(open('vocab.json', 'rb').read())",
        "json.load(open('net.json'), object_hook=lambda d: argparse.Namespace(**d)).test.height",
        "json.loads(json.dumps({'a': (1, 2)}))",
        "yaml.safe_load(open('net.yaml')), yaml.safe_load('')",
        "yaml.load('a: !!python/tuple [1, 2]', Loader=yaml.FullLoader)",
        "tomli.load(open('net.toml', 'rb')), tomli.loads('a = true')",
        "ini.read('net.ini'), ini.getint('test', 'height'), ini['test'].getboolean('bias')",
        "ini.read(['net.ini']), ini.sections(), dict(ini.items('test')), dict(ini['test'])",
        "ini.read('net.ini'), ini.get('test', 'x', fallback=1), ini.has_option('test', 'root')",
    ],
)
def test_agrees_with_cpython(expression, tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_bytes(text.encode())
    monkeypatch.chdir(tmp_path)
    source = program(expression)
    assert launch(source, files=FILES).result.plain() == native_launch(source)


@pytest.mark.parametrize(
    ("expression", "origin"),
    [
        ("json.load(open('net.json'))['test']['height']", "CONFIG test.height (net.json:4)"),
        ("json.loads(open('net.json').read())['test']['sizes']", "CONFIG test.sizes (net.json:3)"),
        ("json.load(open('net.json'))['layers'][0]['units']", "CONFIG layers.0.units (net.json:5)"),
        ("yaml.load(open('net.yaml'))['test']['height']", "CONFIG test.height (net.yaml:2)"),
        ("ini.read('net.ini') and ini.getint('test', 'height')", "CONFIG test.Height (net.ini:5)"),
        (f"{TOML}['test']['a']['height']", "CONFIG test.a.height (net.toml:6)"),
        (f"{TOML}['layers'][1]['units']", "CONFIG layers.1.units (net.toml:10)"),
        (
            f"{TOML}['layers'][1]['norm']['shape']['axis']",
            "CONFIG layers.1.norm.shape.axis (net.toml:12)",
        ),
        ("__import__('toml').load('net.toml')['rate']", "CONFIG rate (net.toml:1)"),
        ("len(json.load(open('vocab.json')))", "DATA vocab.json (main.py:3)"),
        ("len(f.readlines())", "DATA words.txt (main.py:2)"),
        ("json.loads(sys.argv[1])[0]", "FLAG argv[1] (main.py:3)"),
    ],
)
def test_values_know_where_they_come_from(expression, origin):
    result = launch(program(expression), "[1]", files=FILES).result
    assert not isinstance(result, Unknown)
    assert sources(result) == {origin}


def test_entries_can_be_overridden_and_a_byte_order_mark_is_skipped():
    source = program("json.load(open('a.json'))")
    files = {"a.json": '\ufeff{"a": {"b": 1}, "c": 2}'}
    outcome = launch(source, files=files, overrides={"a.b": 5})
    assert outcome.result.plain() == {"a": {"b": 5}, "c": 2}
    assert set(settings(outcome)) == {"a.b", "c"}


def _doubling(line: str) -> str:
    return "a0: &a0 {x: 1}\n" + "".join(line.format(n=n + 1, m=n) for n in range(30))


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("len(open('x').read())", None),
        ("len(open('x').read())", "a\0b"),
        ("len(open('x').read())", "a" * 2**20),
        ("pickle.load(open('x', 'rb'))", "I1\n."),
        ("json.load(open('x'))['a']", None),
        ("json.load(open('x'))['a']", "{'a': 1}"),
        ("json.load(open('x'))", "[" * 1_000 + "]" * 1_000),
        ("yaml.load(open('x'))['a']", "a: [1"),
        ("yaml.load(open('x'))['a']", "a: &a [*a]"),
        ("yaml.load(open('x'))", _doubling("a{n}: &a{n} [*a{m}, *a{m}]\n")),
        ("yaml.load(open('x'))", _doubling("a{n}: &a{n} {{<<: [*a{m}, *a{m}]}}\n")),
        ("tomli.load(open('x', 'rb'))['a']", "a = [1"),
        ("tomli.load(open('x', 'rb'))", "a." * 100 + "a = 1"),
        ("(ini.read('x'), ini.getint('a', 'b'))[1]", None),
        ("(ini.read('x'), ini['a']['b'])[1]", "b = 1"),
    ],
    ids=range(15),
)
def test_what_cannot_be_read_is_unknown_data(expression, text):
    result = launch(program(expression), files={} if text is None else {"x": text}).result
    assert isinstance(result, Unknown)
    assert sources(result) == {"DATA x (main.py:3)"}


def test_yaml_never_builds_a_python_object():
    source = program("yaml.unsafe_load('a: !!python/object/apply:builtins.len [[1]]')['a']")
    assert isinstance(launch(source).result, Unknown)


def test_a_run_reads_back_what_it_wrote():
    source = """\
        import json, os
        with open("net.json", "w") as f:
            json.dump({"a": os.getenv("A", 1), "b": os.getenv("B", 2)}, f)
        result = json.load(open("net.json"))["b"]
    """
    result = launch(source, files=FILES).result
    assert (result.plain(), sources(result)) == (2, {"ENVIRONMENT B (main.py:3)"})


def test_appending_makes_the_content_unknown():
    source = "open('words.txt', 'a').write('x')\nresult = open('words.txt').read()"
    assert isinstance(launch(source, files=FILES).result, Unknown)


def test_easydict_exposes_nested_entries():
    source = """\
        import json
        from easydict import EasyDict
        cfg = EasyDict(json.load(open("net.json")))
        cfg.extra = {"n": 2}
        result = cfg.test.height * cfg.layers[0].units * cfg["extra"].n
    """
    result = launch(source, files=FILES).result
    assert (result.plain(), len(sources(result))) == (64, 2)


@pytest.mark.parametrize(
    "expression",
    [
        "(f.readline() if sys.argv[1] else '', f.readline())[1]",
        "(ini.read('absent.ini') if sys.argv[1] else [], ini.get('a', 'b'))[1]",
    ],
)
def test_reading_on_only_some_paths_makes_later_reads_unknown(expression):
    result = launch(program(expression), files=FILES, discovered=True).result
    assert isinstance(result, Unknown)
    assert [source.split()[0] for source in sources(result)] == ["DATA"]
