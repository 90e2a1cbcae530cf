"""python -m benchmarks.differential.upkeep PROMISE --python PATH --count N --seed S"""

from collections import Counter
from pathlib import Path

import click

from benchmarks.differential.oracle import OracleError
from benchmarks.differential.upkeep.batch import PROMISES, outcomes
from benchmarks.differential.upkeep.outcomes import Kind


@click.command(context_settings={"show_default": True})
@click.argument("promise", type=click.Choice(PROMISES))
@click.option(
    "--python",
    type=click.Path(exists=True, dir_okay=False, executable=True, path_type=Path),
    required=True,
    help="An interpreter that has TensorFlow. The fixes need 1.15.",
)
@click.option("--count", type=click.IntRange(min=1), default=100, help="Programs to measure.")
@click.option("--seed", default=0, help="The same seed gives the same programs.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/differential",
    help="Where the figures, TensorFlow's answers and the programs with a disagreement go.",
)
def main(promise: str, python: Path, count: int, seed: int, keep: Path) -> None:
    """Try a fix or the lock in real TensorFlow. Exits with 1 if any outcome is wrong."""
    kinds = Counter[Kind]()
    keep.mkdir(parents=True, exist_ok=True)
    try:
        for kind, detail in outcomes(promise, python.absolute(), seed, count, keep):
            kinds[kind] += 1
            figures = "".join(f"{each.value:<52}{kinds[each]:>6}\n" for each in Kind if kinds[each])
            (keep / f"{promise}-{seed}.txt").write_text(figures, encoding="utf-8")
            if kind.is_wrong or kind is Kind.WARNED:
                click.echo(f"{kind.value}: {' '.join(detail.split())[:300]}", err=True)
    except OracleError as error:
        raise click.UsageError(str(error)) from error
    click.echo(figures, nl=False)
    raise SystemExit(any(kind.is_wrong for kind in kinds))


if __name__ == "__main__":
    main()
