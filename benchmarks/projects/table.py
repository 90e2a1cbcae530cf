"""The figures of the measured projects, as Markdown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.projects.measure import Result

TOP_GAPS = 15
COLUMNS = {
    "Errors": "{error}",
    "Warnings": "{warning}",
    "Calls decided": "{decided}/{calls}",
    "Keys certain": "{certain}/{saved}",
    "Shapes known": "{known}/{saved}",
    "File keys found": "{found}/{keys}",
    "File shapes right": "{shapes}/{found}",
    "File keys wrong": "{wrong}",
    "Seconds": "{seconds}",
}


def table(results: Sequence[Result]) -> Iterator[str]:
    counts = [_counts(result) for result in results]
    yield _line("Project", *COLUMNS)
    yield _line(*["---"] * (len(COLUMNS) + 1))
    for result, count in zip(results, counts, strict=True):
        yield _row(result.repository, count)
    yield _row("Total", sum(counts, Counter[str]()))
    yield ""
    yield f"With a verdict: {sum(c['decided'] > 0 for c in counts)} of {len(counts)}"
    warnings = [c["warning"] for result, c in zip(results, counts, strict=True) if result.report]
    if warnings:
        yield f"Median warnings: {median(warnings):g}"
    yield f"Median seconds: {median(result.seconds for result in results):.1f}"
    crashed = [result for result in results if result.crash]
    yield f"Crashes: {len(crashed)}"
    yield from (f"- {result.repository}: {result.crash}" for result in crashed)
    if gaps := Counter(message for result in results for message in _gaps(result)):
        yield from ("", _line("Projects", "Gap"), _line("---", "---"))
        yield from (_line(str(count), message) for message, count in gaps.most_common(TOP_GAPS))


def _counts(result: Result) -> Counter[str]:
    counts = Counter(seconds=round(result.seconds))
    if report := result.report:
        counts.update(diagnostic["severity"] for diagnostic in report["diagnostics"])
        restores = report["restores"]
        calls = {(r["path"], r.get("cell"), r["line"]) for r in restores}
        decided = {
            (r["path"], r.get("cell"), r["line"]) for r in restores if r["status"] != "unverified"
        }
        counts.update(calls=len(calls), decided=len(decided))
    if listed := result.inventories:
        counts.update(saved=listed["saved"], certain=listed["certain"], known=listed["known"])
        for score in listed["scores"]:
            counts.update(keys=score["keys"], found=score["found"], shapes=score["shapes"])
            counts.update(wrong=len(score["wrong"]))
    return counts


def _gaps(result: Result) -> list[str]:
    restores = result.report["restores"] if result.report else ()
    return sorted({gap["message"] for restore in restores for gap in restore["gaps"]})


def _row(name: str, counts: Counter[str]) -> str:
    return _line(name, *(cell.format_map(counts) for cell in COLUMNS.values()))


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
