"""Inventories for people."""

from collections.abc import Iterator, Sequence

from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.report.terminal import Style, Styler, count, printable, width


def tables(listings: Sequence[Listing], styler: Styler) -> str:
    if not listings:
        return "No save or restore was found.\n"
    return "\n\n".join("\n".join(_table(listing, styler)) for listing in listings) + "\n"


def _table(listing: Listing, styler: Styler) -> Iterator[str]:
    variables = sorted(listing.inventory.variables, key=lambda variable: variable.key)
    total = count(len(variables), "variable")
    place = f"at {listing.location} in `{listing.run}`" if listing.run else listing.location.path
    yield styler(f"{listing.kind} {place}: {total}", Style.BOLD)
    rows = [
        [
            printable(variable.key),
            format_shape(variable.shape),
            printable(variable.dtype or "?"),
            printable(str(variable.location or "")),
            "" if variable.certain else "(uncertain)",
        ]
        for variable in variables
    ]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (size - width(cell)) for cell, size in zip(row, widths, strict=True))
        yield f"  {'  '.join(cells)}".rstrip()
    for gap in listing.inventory.gaps:
        yield f"  {styler('gap:', Style.YELLOW)} {printable(f'{gap.location}: {gap.message}')}"
