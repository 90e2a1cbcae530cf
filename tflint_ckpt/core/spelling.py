"""Suggestions for a mistyped name."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A clause to append to a message, or nothing when no known name is close."""
    close = get_close_matches(typed, sorted(known), n=1)
    return f"; did you mean '{close[0]}'?" if close else ""
