import pytest
from launches import launch, native_launch, settings, sources

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.values import Unknown

KINDS = """
import argparse
def str2bool(text):
    return text.lower() in ("yes", "true")
base = argparse.ArgumentParser(add_help=False)
base.add_argument("--seed", type=int, default="7")
p = argparse.ArgumentParser(description="x", parents=[base])
p.register("type", "bool", str2bool)
p.add_argument("-u", "--num-units", type=int, default=32)
p.add_argument("--bias", type=str2bool, default="yes")
p.add_argument("--norm", type="bool", nargs="?", const=True, default=False)
p.add_argument("--careless", type=bool, default=False)
p.add_argument("--sizes", type=int, nargs="+", default=[1, 2])
p.add_argument("--pair", type=float, nargs=2)
p.add_argument("--tag", action="append")
p.add_argument("--more", action="extend", nargs="*", default=["a"])
p.add_argument("-v", action="count", default=0)
p.add_argument("--hidden", default=argparse.SUPPRESS)
p.add_argument("--cuda", action=argparse.BooleanOptionalAction, default=True)
p.add_argument("--fit", dest="mode", action="store_const", const="fit", default="eval")
group = p.add_argument_group("g").add_mutually_exclusive_group()
group.add_argument("--train", action="store_true")
group.add_argument("--no-train", dest="train", action="store_false")
p.add_argument("name", nargs="?", default="net")
p.set_defaults(train=True, extra=3)
args, rest = p.parse_known_args()
result = vars(args), rest, "hidden" in args, getattr(args, "absent", 1)
"""

SUBCOMMANDS = """
import argparse
def train(args):
    return "train", args.steps, args.units
def infer(args):
    return "infer", args.beam, args.units
p = argparse.ArgumentParser()
p.add_argument("--units", type=int, default=4)
commands = p.add_subparsers(dest="command")
t = commands.add_parser("train", aliases=["t"])
t.add_argument("--steps", type=int, default=10)
t.set_defaults(func=train)
i = commands.add_parser("infer")
i.add_argument("--beam", type=int, default=2)
i.set_defaults(func=infer)
args = p.parse_args()
result = args.func(args), args.command
"""


def program(*lines: str) -> str:
    head = ("import argparse, os, sys", "p = argparse.ArgumentParser()")
    return "\n".join((*head, *lines))


@pytest.mark.parametrize(
    "args",
    [
        "",
        "--num-units=8 --seed 1",
        "-u8 -vv",
        "--num 9 other",
        "--bias no --norm",
        "--norm false --careless False",
        "--sizes 3 4 --pair -1 2.5",
        "--tag a --tag b --more b c",
        "--hidden 1 --no-cuda --fit",
        "--no-train",
        "--surplus=1 -- name",
    ],
)
def test_parses_like_argparse(args):
    assert launch(KINDS, args).result.plain() == native_launch(KINDS, args)


@pytest.mark.parametrize("args", ["train", "t --steps 3", "--units 2 infer --beam=5"])
def test_subcommands_parse_like_argparse(args):
    assert launch(SUBCOMMANDS, args).result.plain() == native_launch(SUBCOMMANDS, args)


def test_missing_subcommand_is_a_setting_with_choices():
    outcome = launch(SUBCOMMANDS, discovered=True)
    found = settings(outcome)
    assert not found["command"].known
    assert found["command"].alternatives == ("train", "infer")
    assert (found["--steps"].value, found["--beam"].value) == (10, 2)
    assert len(outcome.rt.record.entered) == 2


def test_overriding_the_subcommand_selects_its_function():
    outcome = launch(SUBCOMMANDS, overrides={"command": "infer", "--beam": 9})
    assert outcome.result.plain() == (("infer", 9, 4), "infer")


def test_overrides_reach_switches_that_share_a_destination():
    values = launch(KINDS, overrides={"--no-train": False, "--fit": True}).result.plain()[0]
    assert (values["train"], values["mode"]) == (False, "fit")


def test_settings_describe_the_flags():
    found = settings(launch(KINDS, "-u 8"))
    assert (found["--num-units"].value, found["--num-units"].given) == (8, True)
    assert (found["--train"].switch, found["--no-train"].switch) == (True, False)
    assert (found["name"].value, found["name"].given) == ("net", False)


def test_a_value_keeps_the_origin_of_its_default():
    source = program(
        "p.add_argument('--n', type=int, default=os.getenv('N', '3'))",
        "result = p.parse_args().n * 2",
    )
    result = launch(source).result
    assert result.plain() == 6
    assert sources(result) == {"FLAG --n (main.py:3)", "ENVIRONMENT N (main.py:3)"}


def test_a_flag_is_located_where_its_name_is_written():
    source = program(
        "def add(name, default):",
        "    p.add_argument('--' + name, default=default)",
        "add('depth', 1)",
        "TABLE = {'width': 2}",
        "for name, default in TABLE.items():",
        "    add(name, default)",
        "result = p.parse_args().depth + p.parse_args().width",
    )
    assert sources(launch(source).result) == {
        "FLAG --depth (main.py:5)",
        "FLAG --width (main.py:6)",
    }


@pytest.mark.parametrize(
    ("given", "value", "is_setting"),
    [("['--n', '5']", "5", False), ("[]", "1", False), ("sys.argv[1:]", "2", True)],
)
def test_explicit_arguments_are_settings_only_from_the_command_line(given, value, is_setting):
    source = program("p.add_argument('--n', default='1')", f"result = p.parse_args({given}).n")
    outcome = launch(source, "--n 2")
    assert (outcome.result.plain(), "--n" in settings(outcome)) == (value, is_setting)


@pytest.mark.parametrize(
    ("definition", "discovered", "known"),
    [
        ("'--ckpt'", True, False),
        ("'--ckpt'", False, True),
        ("'--log_dir', default=''", True, False),
        ("'--input_data_pattern', default=''", True, False),
        ("'--max_files', type=int", True, True),
        ("'--profile'", True, True),
        ("'--n', required=True", False, False),
        ("'n'", False, False),
    ],
)
def test_what_a_user_would_fill_in_is_unknown(definition, discovered, known):
    source = program(f"p.add_argument({definition})", "p.parse_args()")
    (setting,) = settings(launch(source, discovered=discovered)).values()
    assert setting.known is known


def test_text_that_a_shell_fills_in_is_unknown():
    source = program("p.add_argument('--n', type=int)", "result = p.parse_args().n")
    assert isinstance(launch(source, f"--n={HOLE}").result, Unknown)


@pytest.mark.parametrize(("args", "named"), [("--typo=1", "--typo"), ("--n", "--n")])
def test_only_a_named_run_reports_what_is_not_understood(args, named):
    source = program("p.add_argument('--n')", "p.parse_args()")
    assert launch(source, args).gaps == [f"the program does not recognise `{named}`"]
    assert launch(source, args, discovered=True).gaps == []


@pytest.mark.parametrize(
    "source",
    [
        """
        import argparse
        class Options(argparse.ArgumentParser):
            def __init__(self):
                super().__init__(description="x")
                self.add_argument("--n", type=int, default=1)
                self.add_argument("--m", default=2)
            def parse_args(self):
                return super().parse_args(namespace=argparse.Namespace(m=5))
        result = Options().parse_args().__dict__
        """,
        """
        import optparse
        p = optparse.OptionParser()
        p.add_option("-n", "--n", type="int", default=1)
        p.add_option("--fast", action="store_true")
        options, rest = p.parse_args()
        result = options.n, options.fast, rest
        """,
    ],
)
def test_other_ways_to_build_a_parser(source):
    assert launch(source, "--n 3").result.plain() == native_launch(source, "--n 3")


def test_code_that_is_not_followed_may_change_a_parser():
    source = program(
        "import plugin",
        "p.add_argument('--n', default=1)",
        "plugin.configure(p)",
        "result = p.parse_args().n",
    )
    assert isinstance(launch(source).result, Unknown)
