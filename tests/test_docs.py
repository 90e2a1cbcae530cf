"""The README and the pages under docs/ against the product."""

import re
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import click
import pytest
import yaml
from click.testing import CliRunner, Result
from repositories import commit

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


def commands(page: Path | str) -> Iterator[tuple[str, str]]:
    """Each line of shell, with the output that is shown below its block."""
    for (language, body), (following, output) in pairwise([*FENCED.findall(text(page)), ("", "")]):
        if language == "sh":
            for line in body.splitlines():
                yield line.partition("#")[0].strip(), output if following == "text" else ""


def run(command: str) -> Result:
    return CliRunner().invoke(main, shlex.split(command)[1:])


SHOWN = dict([*commands(README), *commands("guide.md")])
INSTALL_AND_LINT, INSTALL_AND_TEST = (command for command in SHOWN if "pip install" in command)
RESULTS = {
    "tflint-ckpt": ("flowers", 1, "will not find `ConvBlock`"),
    "tflint-ckpt --run train.py --run predict.py": ("flowers", 1, "will not find `ConvBlock`"),
    "tflint-ckpt why error.log": ("flowers", 1, "help: pass it in custom_objects"),
    "tflint-ckpt why error.log --format concise": ("flowers", 1, "CKP210"),
    "tflint-ckpt --against main": ("flowers", 1, "no change bears on a checkpoint"),
    "tflint-ckpt lock": ("flowers", 0, "tflint-ckpt.lock"),
    "tflint-ckpt variables train.py": ("flowers", 0, "conv_block/conv/vars/0  [3,3,3,16]"),
    'tflint-ckpt diff "train.py --hidden=256" predict.py': ("digits", 1, "pass --hidden=256"),
}
"""For each command: the example that it runs in, its exit code, and a part of its output."""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def check_out(example: str) -> None:
    files = (path for path in (ROOT / "examples" / example).iterdir() if path.is_file())
    commit({path.name: path.read_text(encoding="utf-8") for path in files})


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


def test_the_first_command_prints_what_the_readme_shows(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    result = run(INSTALL_AND_LINT.rpartition("/bin/")[2])
    assert result.exit_code == 1 and result.stdout.startswith(SHOWN[INSTALL_AND_LINT])


def test_the_readme_s_edit_mends_the_example() -> None:
    check_out("flowers")
    (argument,) = re.findall(r"Add `(.*?)` to that call", text(README))
    script = Path("predict.py")
    script.write_text(script.read_text().replace('.keras")', f'.keras", {argument})'))
    result = run("tflint-ckpt")
    assert result.exit_code == 0 and "1 verified, 0 failed" in result.stdout


def test_every_command_that_is_shown_is_run() -> None:
    """`.ci/run` runs the tests' command, and `test_conversions.py` the recipe, in real Keras."""
    recipe = text("guide.md").partition("## Moving from Keras 2 to Keras 3")[2]
    conversion = FENCED.findall(recipe)[1][1].strip()
    assert {*SHOWN} == {INSTALL_AND_LINT, INSTALL_AND_TEST, conversion, *RESULTS}


@pytest.mark.parametrize("command", RESULTS)
def test_a_command_does_what_its_page_says(command: str) -> None:
    example, exit_code, phrase = RESULTS[command]
    check_out(example)
    result = run(command)
    assert result.exit_code == exit_code and phrase in result.output, result.output
    assert SHOWN[command] in ("", result.stdout)


@pytest.mark.tensorflow("newest")
def test_keras_fails_on_the_example_as_its_log_says(tf_python) -> None:
    check_out("flowers")
    program = [tf_python.python, "-c", "import train, predict"]
    done = subprocess.run(program, capture_output=True, text=True)
    assert Path("error.log").read_text().strip() in done.stderr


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


def test_every_input_and_output_of_the_action_is_listed() -> None:
    action = yaml.safe_load((ROOT / "action.yml").read_bytes())
    assert [quoted(row[0])[0] for row in rows("ci.md", "Input")] == [*action["inputs"]]
    assert {*action["outputs"]} <= {*quoted(prose(Path("ci.md")))}


def test_the_python_api_is_listed() -> None:
    classes = {name: row[1] for row in rows("commands.md", "Class") for name in quoted(row[0])}
    assert {*classes, "check", "variables", "UsageError", "__version__"} == {*tflint_ckpt.__all__}
    for name, attributes in classes.items():
        cls = getattr(tflint_ckpt, name)
        members = {member for base in cls.__mro__ for member in vars(base)}
        assert set(quoted(attributes)) <= {*members, *getattr(cls, "__annotations__", ())}, name


def test_the_guide_explains_every_cause() -> None:
    assert {cause.value for cause in tflint_ckpt.Cause} <= set(quoted(prose(Path("guide.md"))))


@pytest.mark.parametrize("message", "".join(blocks("guide.md", "log")).splitlines())
def test_why_knows_the_messages_in_the_guide(message: str) -> None:
    assert len(parse_log(message).errors) == 1


def test_the_architecture_lists_every_package() -> None:
    listed = {name for row in rows("architecture.md", "Package") for name in quoted(row[0])}
    paths = (ROOT / "tflint_ckpt").iterdir()
    real = {path.stem for path in paths if path.suffix == ".py" or (path / "__init__.py").exists()}
    assert listed == real - {"__init__", "__main__"}
