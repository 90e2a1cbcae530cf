"""Small projects with inline expectations. Any diagnostic that is not expected fails.

A file in `programs/` holds tests that each start with `## title`. Before its first test, and in
each test:

    select: CKP1            the rules to apply
    $ train.py --units=3    a named run; without any, runs are discovered
    --- model.py            starts a file; those before the first test belong to every test

`# expect: RULE [CAUSE] [SEVERITY] ["TEXT"]` marks the line of a diagnostic, whose message, reason
or help holds the text. A line `#> code` is a repair: it replaces the line above it in a twin of the
test, where nothing may be found.
"""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from trees import write

import tflint_ckpt

EXPECT = re.compile(r"# expect: (.*)")
REPAIR = re.compile(r"^.*\n( *)#> ?(.*)$", re.M)


@dataclass
class Program:
    select: list = field(default_factory=list)
    runs: list = field(default_factory=list)
    files: dict = field(default_factory=dict)


def parse(*sections):
    program = Program()
    for section in sections:
        name = None
        for line in section.splitlines():
            if line.startswith("--- "):
                name = line[4:]
                program.files[name] = ""
            elif name:
                program.files[name] += line + "\n"
            elif line.startswith("$ "):
                program.runs.append(line[2:])
            elif line.startswith("select: "):
                program.select = line.split()[1:]
    return program


def programs():
    for path in sorted(Path(__file__).with_name("programs").glob("*.txt")):
        shared, *tests = re.split(r"^## ", path.read_text(), flags=re.M)
        for test in tests:
            title, _, body = test.partition("\n")
            yield pytest.param(parse(shared, body), id=f"{path.stem}: {title}")


PROGRAMS = list(programs())
REPAIRABLE = [p for p in PROGRAMS if any(map(REPAIR.search, p.values[0].files.values()))]


def check(program, files, root, monkeypatch):
    write(root, files)
    monkeypatch.chdir(root)
    return tflint_ckpt.check(["."], runs=program.runs, select=program.select).diagnostics


def describe(diagnostic):
    return f"{diagnostic.location} {diagnostic.rule} {diagnostic.message} ({diagnostic.reason})"


@pytest.mark.parametrize("program", PROGRAMS)
def test_exactly_the_expected_diagnostics(program, tmp_path, monkeypatch):
    found = check(program, program.files, tmp_path, monkeypatch)
    expected = {
        (name, number, words[0]): words[1:]
        for name, text in program.files.items()
        for number, line in enumerate(text.splitlines(), 1)
        for match in EXPECT.findall(line)
        for words in map(shlex.split, match.split(";"))
    }
    places = [(d.location.path, d.location.line, d.rule) for d in found]
    assert sorted(places) == sorted(expected), "\n".join(map(describe, found))
    for place, diagnostic in zip(places, found, strict=True):
        labels = {diagnostic.severity.value, diagnostic.cause and diagnostic.cause.value}
        text = " ".join((diagnostic.message, diagnostic.reason, diagnostic.help))
        for word in expected[place]:
            is_label = re.fullmatch(r"[a-z]+(-[a-z]+)*", word)
            assert word in (labels if is_label else text), describe(diagnostic)


@pytest.mark.parametrize("program", REPAIRABLE)
def test_the_repaired_twin_is_clean(program, tmp_path, monkeypatch):
    files = {name: REPAIR.sub(r"\1\2", text) for name, text in program.files.items()}
    assert [describe(d) for d in check(program, files, tmp_path, monkeypatch)] == []
