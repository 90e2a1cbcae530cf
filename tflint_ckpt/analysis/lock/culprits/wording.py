"""What an edit's text was and is, in a clause that holds no secret."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from tflint_ckpt.analysis.lock.culprit import KEEP_NAME, KEEP_SIZE, Culprit, has_the_old_shapes
from tflint_ckpt.analysis.lock.culprits.hunks import Hunk, Hunks, words_in
from tflint_ckpt.analysis.lock.culprits.symptoms import Symptoms, lies_in
from tflint_ckpt.analysis.lock.culprits.tokens import NESTING, DiffToken
from tflint_ckpt.discovery.sources import is_source

_LONGEST_QUOTE = 48
_NUMBER = re.compile(r"\d{1,7}(\.\d*)?")
_PLAIN_VALUE = re.compile(rf"{_NUMBER.pattern}|true|false|yes|no|on|off|none|null", re.I)
_BESIDE_OPERATOR = re.compile(r"[\w)\]/][-+*/]\0|\0[-+*/]")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPTION = re.compile(r"""["'][a-z_]{0,12}["']""")
"""As in `padding="valid"`."""


def described(edit: Hunks, symptoms: Symptoms) -> Culprit:
    hunk, *others = edit
    is_move = any(other.content == hunk.content[::-1] for other in others)
    if is_move:
        hunk, *others = sorted(edit, key=lambda each: not each.new)
    elif not hunk.old:
        hunk = _first_new_call(hunk, symptoms)
    quoter = _Quoter(hunk, symptoms)
    was, now = quoter.quoted(hunk.old), quoter.quoted(hunk.new)
    remedy, subject = "", _subject(hunk, symptoms)
    if _is_operand(hunk) and not subject.startswith("this"):
        subject = f"a term in {subject}"
    if is_move:
        change = f"{was} and {now} have changed places" if was and now else f"{now} has moved"
    elif bool(was) != bool(now):
        change = f"{was} is gone" if was else f"{now} is new"
    elif was == now:
        change = f"{subject} has changed"
    else:
        change = f"{subject} was {was}, is {now}"
        if hunk.renames and symptoms.difference.missing and has_the_old_shapes(symptoms.difference):
            remedy = KEEP_NAME
        elif symptoms.sizes and _NUMBER.fullmatch(was):
            remedy = KEEP_SIZE
    return Culprit(
        location=hunk.location,
        change=change,
        remedy=remedy,
        elsewhere=tuple(each.location for each in others),
    )


def _first_new_call(hunk: Hunk, symptoms: Symptoms) -> Hunk:
    """Of several new lines, the one that makes a variable."""
    span = hunk.location
    variables = symptoms.difference.wanted.variables if span.line < span.end_line else ()
    sites = (site.location for variable in variables for site in variable.stack)
    inside = (s for s in sites if s.path == span.path and span.line <= s.line <= span.end_line)
    if (site := min(inside, default=None)) is None:
        return hunk
    own = (t for t in hunk.new if lies_in(hunk.file.location(t.start, t.end), [site]))
    return replace(hunk, new=tuple(own) or hunk.new)


def _is_operand(hunk: Hunk) -> bool:
    """As the 1 of `vocab + 1`, which is not the argument's value."""
    before = "".join(token.text for token in hunk.lead[-2:])
    around = f"{before}\0{hunk.file.text[hunk.end : hunk.end + 1]}"
    return is_source(hunk.file.path) and _BESIDE_OPERATOR.search(around) is not None


def _subject(hunk: Hunk, symptoms: Symptoms) -> str:
    """The flag, constant, keyword or entry whose value it is, or else the call that it is in."""
    if hunk.renames and hunk.file.text.startswith("(", hunk.end):
        return "this name"
    lead = [token.text for token in hunk.lead]
    here = [o for o in symptoms.comparison.run.settings if lies_in(hunk.location, [o.location])]
    if len(here) == 1 and here[0] in symptoms.origins and not hunk.renames:
        return f"`{here[0].name}`"
    depth, is_own_item = 0, True
    for index in reversed(range(1, len(lead))):
        sign, word = lead[index], lead[index - 1].strip("\"'")
        depth += NESTING.get(sign, 0)
        if depth < 0:
            continue
        is_unpacked = not depth and "," in lead[:index] and NESTING.keys().isdisjoint(lead[:index])
        if sign in "=:" and is_own_item and word.isidentifier() and not is_unpacked:
            return f"`{word}`"
        if sign == "(" and depth and word.isidentifier():
            return f"an argument of `{word}`"
        is_own_item, depth = bool(depth) or (is_own_item and sign != ","), 0
    return "this name" if hunk.renames else "this"


def _closers(tokens: Sequence[DiffToken]) -> str:
    """A diff may end before the brackets that the two versions share."""
    pending = ""
    for token in tokens:
        pending = _CLOSERS.get(token.text, "") + pending.removeprefix(token.text)
    return pending


class _Quoter:
    """Code is shown as it is. Of strings and other files, only what the model is seen to use."""

    def __init__(self, hunk: Hunk, symptoms: Symptoms) -> None:
        self._is_code, self._symptoms = is_source(hunk.file.path), symptoms

    def quoted(self, tokens: Sequence[DiffToken]) -> str:
        items = [index for index, token in enumerate(tokens) if token.text != ","]
        text, end = "", None
        for token in tokens[items[0] : items[-1] + 1][:_LONGEST_QUOTE] if items else ():
            text += " " * (end is not None and token.start > end) + self._shown(token)
            end = token.end
        text = " ".join((text + _closers(tokens)).replace("`", "'").split())
        if len(text) > _LONGEST_QUOTE:
            text = f"{text[: _LONGEST_QUOTE - 3]}..."
        return text if not text or _NUMBER.fullmatch(text) else f"`{text}`"

    def _shown(self, token: DiffToken) -> str:
        if self._is_code and (not token.is_string or _OPTION.fullmatch(token.text)):
            return token.text
        if all(map(self._is_familiar, words_in([token.text]))):
            return token.text
        return '"*"' if token.is_string else "*"

    def _is_familiar(self, word: str) -> bool:
        return bool(_PLAIN_VALUE.fullmatch(word)) or word in self._familiar

    @cached_property
    def _familiar(self) -> str:
        difference, run = self._symptoms.difference, self._symptoms.comparison.run
        settings = (each for each in run.settings.values() if each.origin in self._symptoms.origins)
        choices = (f"{each.origin.name} {each.shown} {each.alternatives}" for each in settings)
        return "\n".join([*difference.saved.by_key, *difference.wanted.by_key, *choices])
