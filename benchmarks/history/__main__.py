"""python -m benchmarks.history CLONE FIRST..LAST"""

import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import click

import tflint_ckpt


def git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise click.UsageError(f"git {arguments[0]}: {done.stderr.strip()}")
    return done.stdout.strip()


def judge(tree: Path, commit: str) -> Counter[str]:
    """Print what a commit breaks of its first parent's checkpoints, and count it."""
    git(tree, "checkout", "--quiet", "--force", commit)
    report = tflint_ckpt.check(tree, against="HEAD^", select=["CKP301", "CKP003"])
    checkpoints = [each for revision in report.against for each in revision.checkpoints]
    standings = Counter(each.standing.value for each in checkpoints)
    click.echo(f"{git(tree, 'log', '-1', '--format=%h %s')}  [{listed(standings)}]")
    # The other CKP003 findings are about today's code alone.
    findings = [d for d in report.diagnostics if d.code == "CKP301" or " at HEAD^" in d.message]
    for finding in findings:
        place = f"{Path(finding.location.path).resolve().relative_to(tree)}:{finding.location.line}"
        click.echo(f"  {place} {finding.severity.value} {finding.code} {finding.message}")
        for detail in finding.details:
            click.echo(f"      {detail}")
    counts = Counter({"commits": 1, "commits with findings": int(bool(findings))})
    counts.update(f"{finding.code} {finding.severity.value}" for finding in findings)
    counts.update({f"checkpoints {name}": count for name, count in standings.items()})
    return counts


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name}: {count}" for name, count in sorted(counts.items()))


@click.command()
@click.argument("clone", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("ranges", nargs=-1, required=True)
def main(clone: Path, ranges: tuple[str, ...]) -> None:
    """Check each commit of RANGES against its first parent. CLONE is only read."""
    order = ["--reverse", "--first-parent", "--min-parents=1"]
    commits = [c for each in ranges for c in git(clone, "rev-list", *order, each, "--").split()]
    if not commits:
        raise click.UsageError("no commit with a parent is selected")
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder).resolve()
        git(tree, "clone", "--quiet", "--shared", "--no-checkout", str(clone.resolve()), ".")
        for commit in commits:
            total.update(judge(tree, commit))
    click.echo(listed(total))


if __name__ == "__main__":
    main()
