"""The README and the pages under docs/ against the product."""

import re
from collections import defaultdict
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import tflint_ckpt
from tflint_ckpt.cli import main
from tflint_ckpt.discovery import settings
from tflint_ckpt.restore.errors.log import parse_log

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)


def text(page: Path | str) -> str:
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def prose(page: Path) -> str:
    return FENCED.sub("", text(page))


def blocks(page: Path | str, language: str) -> list[str]:
    return [body for name, body in FENCED.findall(text(page)) if name == language]


def links(page: Path) -> list[str]:
    return [link for link in re.findall(r"\]\((.*?)\)", prose(page)) if "://" not in link]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def rows(page: str, header: str) -> list[list[str]]:
    """The cells of every table whose header starts so."""
    tables = re.findall(rf"^\| {header} \|.*\n.*\n((?:\|.*\n)+)", text(page), re.M)
    return [line[2:-2].split(" | ") for table in tables for line in table.splitlines()]


def quoted(cell: str) -> list[str]:
    """The first word of each piece of code."""
    return re.findall(r"`([\w-]+)[^`]*`", cell)


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_links_resolve(page: Path) -> None:
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page() -> None:
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", text(README), re.M)
    assert sorted(ROOT / path for path in listed) == PAGES


def test_the_readme_shows_real_output(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    (shown,) = blocks(README, "text")
    assert f"\n{shown}\n" in CliRunner().invoke(main, ["examples/digits"]).stdout


def test_every_option_is_listed_with_its_commands() -> None:
    real = defaultdict(set)
    for name, command in main.commands.items():
        assert re.search(rf"^\| `tflint-ckpt \[?{name}\b", text("commands.md"), re.M)
        for parameter in command.params:
            if isinstance(parameter, click.Option):
                real[parameter.opts[0]].add(name)
    table = rows("commands.md", "Option")
    assert {key: set(row[1].split(", ")) for row in table for key in quoted(row[0])} == real


def test_every_setting_is_listed() -> None:
    listed = [key for row in rows("settings.md", "Key") for key in quoted(row[0])]
    assert sorted(listed) == sorted((*settings._KEYS, *settings._RUN_KEYS))


def test_the_python_api_is_listed() -> None:
    classes = {name: row[1] for row in rows("commands.md", "Class") for name in quoted(row[0])}
    assert {*classes, "check", "variables", "UsageError", "__version__"} == {*tflint_ckpt.__all__}
    for name, attributes in classes.items():
        cls = getattr(tflint_ckpt, name)
        members = {member for base in cls.__mro__ for member in vars(base)}
        assert set(quoted(attributes)) <= {*members, *getattr(cls, "__annotations__", ())}, name


def test_the_guide_explains_every_cause() -> None:
    assert {cause.value for cause in tflint_ckpt.Cause} <= set(quoted(prose(Path("guide.md"))))


@pytest.mark.parametrize("message", "".join(blocks("guide.md", "text")).splitlines())
def test_why_knows_the_messages_in_the_guide(message: str) -> None:
    assert len(parse_log(message).complaints) == 1


def test_the_architecture_lists_every_package() -> None:
    listed = {name for row in rows("architecture.md", "Package") for name in quoted(row[0])}
    paths = (ROOT / "tflint_ckpt").iterdir()
    real = {path.stem for path in paths if path.suffix == ".py" or (path / "__init__.py").exists()}
    assert listed == real - {"__init__", "__main__"}
