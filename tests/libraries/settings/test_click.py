import pytest
from launches import launch, native_launch, settings, sources

COMMAND = """\
import click
@click.command()
@click.option("-u", "--num-units", default=32)
@click.option("--rate", type=click.FloatRange(0, 1), default="0.5")
@click.option("--cell", "kind", type=click.Choice(["gru", "lstm"]), default="gru")
@click.option("--bias/--no-bias", default=True)
@click.option("--fast", is_flag=True)
@click.option("--norm", type=bool, default=False)
@click.option("--size", type=int, multiple=True)
@click.option("--shape", type=int, nargs=2, default=(1, 2))
@click.option("-v", count=True)
@click.option("--fit", "mode", flag_value="fit", default=True)
@click.option("--test", "mode", flag_value="test")
@click.argument("data", type=click.Path(), default="in")
def main(**values):
    return values
result = main(standalone_mode=False)
"""

GROUP = """\
import click
@click.group()
@click.option("--units", default=4)
@click.pass_context
def cli(ctx, units):
    ctx.ensure_object(dict)["units"] = units
@cli.command()
@click.pass_obj
@click.option("--steps", default=10)
def train_all(obj, steps):
    return "train", obj["units"], steps
@cli.command("infer")
@click.pass_context
def predict(ctx):
    return ctx.invoke(train_all, steps=0), ctx.obj
result = cli(standalone_mode=False)
"""


@pytest.mark.parametrize(
    "args",
    [
        "",
        "-u 8 --rate=0.1 --cell lstm folder",
        "--no-bias --fast --norm yes -vv",
        "--size 1 --size 2 --shape 3 4 --test",
    ],
)
def test_commands_parse_like_click(args):
    assert launch(COMMAND, args).result.plain() == native_launch(COMMAND, args)


@pytest.mark.parametrize("args", ["train-all", "--units 2 train-all --steps=3", "infer"])
def test_groups_dispatch_like_click(args):
    assert launch(GROUP, args).result.plain() == native_launch(GROUP, args)


def test_options_are_settings():
    outcome = launch(COMMAND.replace("return values", "return values['num_units']"))
    assert sources(outcome.result) == {"FLAG --num-units (main.py:3)"}
    assert settings(outcome)["--cell"].alternatives == ("gru", "lstm")


def test_the_subcommand_is_a_setting():
    assert settings(launch(GROUP))["<command>"].alternatives == ("train-all", "infer")
    outcome = launch(GROUP, overrides={"<command>": "train-all"})
    assert outcome.result.plain() == ("train", 4, 10)


def test_the_real_library_never_sees_this_machine(tmp_path, monkeypatch, capsys):
    source = """
        import click
        @click.command()
        @click.option("--units", default=8, envvar="UNITS", prompt=True)
        @click.option("--out", type=click.File("w", lazy=False), default="out.txt")
        @click.option("--data", type=click.Path(exists=True), default="absent")
        def main(units, out, data):
            return units, data
        result = main(standalone_mode=False)
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNITS", "3")
    assert launch(source, "--help").result.plain() == (8, "absent")
    assert (list(tmp_path.iterdir()), tuple(capsys.readouterr())) == ([], ("", ""))
