"""python -m benchmarks.differential --python PATH --count N --seed S"""

from pathlib import Path

import click

from benchmarks.differential.batch import Figures, trials
from benchmarks.differential.oracle import OracleError, start


@click.command(context_settings={"show_default": True})
@click.option(
    "--python",
    type=click.Path(exists=True, dir_okay=False, executable=True, path_type=Path),
    required=True,
    help="An interpreter that has TensorFlow. Its version selects the style of the programs.",
)
@click.option("--count", type=click.IntRange(min=1), default=1000, help="Valid programs to run.")
@click.option("--seed", default=0, help="The same seed gives the same programs.")
@click.option(
    "--unknowns", is_flag=True, help="Generate sizes, layers and counts that the tool cannot know."
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/differential",
    help="Where the figures, TensorFlow's answers and the programs with a disagreement go.",
)
def main(python: Path, count: int, seed: int, unknowns: bool, keep: Path) -> None:
    """Compare the static model with real TensorFlow. Exits with 1 if the target is missed."""
    figures = Figures()
    keep.mkdir(parents=True, exist_ok=True)
    try:
        with start(python.absolute(), keep / "answers") as tensorflow:
            name = f"{tensorflow.release}-{seed}{'-unknowns' if unknowns else ''}"
            for trial in trials(tensorflow, seed, count, with_unknowns=unknowns):
                figures.add(trial)
                # A run is long, so its figures can be read on the way, and outlive an interruption.
                (keep / f"{name}.txt").write_text(f"{figures}\n", encoding="utf-8")
                if trial.disagreements:
                    folder = keep / f"{name}-{trial.number}"
                    trial.keep(folder)
                    kind, detail = trial.disagreements[0]
                    click.echo(f"{folder}: {kind.value}: {detail}".splitlines()[0], err=True)
    except OracleError as error:
        raise click.UsageError(str(error)) from error
    click.echo(figures)
    raise SystemExit(not figures.meets_target)


if __name__ == "__main__":
    main()
