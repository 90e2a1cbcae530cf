"""python -m benchmarks.conversions --tf115 PYTHON --tf215 PYTHON --newest PYTHON"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from benchmarks.conversions.figures import meets_target, table
from benchmarks.conversions.releases import Releases
from benchmarks.conversions.rows import cases
from benchmarks.conversions.trials import Outcome, saved, trials
from benchmarks.differential.oracle import OracleError


def _python(option: str, variable: str, **settings: Any) -> Callable[[Any], Any]:
    return click.option(
        option,
        envvar=f"TFLINT_CKPT_{variable}",
        show_envvar=True,
        type=click.Path(exists=True, dir_okay=False, executable=True, path_type=Path),
        help="An interpreter with that TensorFlow.",
        **settings,
    )


@click.command(context_settings={"show_default": True})
@_python("--tf115", "TF115", required=True)
@_python("--tf215", "TF215", required=True)
@_python("--newest", "TF_NEWEST", default=sys.executable)
@click.option("--count", type=click.IntRange(min=0), default=50, help="Models in each row.")
@click.option("--seed", default=0, help="The same seed gives the same models.")
@click.option("--only", default="", metavar="REGEX", help="Names such as tf1-07 or whole-VGG16.")
@click.option("--save-only", is_flag=True, help="Write the old files, and convert none.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/conversions",
    help="Where the programs and the old files stay, for the next run.",
)
def main(
    tf115: Path,
    tf215: Path,
    newest: Path,
    count: int,
    seed: int,
    only: str,
    save_only: bool,
    keep: Path,
) -> None:
    """Convert generated models, and compare their outputs. Exits with 1 if the target is missed."""
    pythons = {"1.15": tf115.absolute(), "2.15": tf215.absolute(), "newest": newest.absolute()}
    work, done = keep.absolute() / str(seed), []
    try:
        with Releases(pythons) as releases:
            for case in cases(seed, count, only):
                if save_only:
                    for error in saved(case, work, releases).values():
                        click.echo(f"{case.name}: {error}", err=True)
                    continue
                for trial in trials(case, work, releases):
                    done.append(trial)
                    if trial.reason:
                        is_false = trial.outcome is Outcome.REFUSED and trial.is_map_right is False
                        label = trial.outcome.value + ", and its map fails" * is_false
                        click.echo(
                            f"{trial.case} {trial.format}: {label}: {trial.reason}", err=True
                        )
    except OracleError as error:
        raise click.UsageError(str(error)) from error
    click.echo(table(done))
    raise SystemExit(not meets_target(done))


if __name__ == "__main__":
    main()
