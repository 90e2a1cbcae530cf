"""The values that the lock stores for settings: as little as gives the same variables again."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.run import SHORTEST_SECRET, Overrides, Run, Setting
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import HOLE, PIECE, display, without_credentials
from tflint_ckpt.lock.entries import is_storable

_SOME_TEXT = f"{HOLE}*{HOLE}"
"""Of a withheld text, it is only known that it is not empty."""
_LONGEST_PREFIX = 8
"""As in `token.startswith("hf_")`."""


def as_overrides(stored: Overrides) -> Overrides:
    return {name: _SOME_TEXT if value == HOLE else value for name, value in stored.items()}


def stored_settings(
    runner: Runner, run: Run, transfers: Sequence[Transfer], settings: Iterable[Setting]
) -> dict[str, object]:
    """Their public values, and of the withheld text what the transfers' variables need."""
    stored: dict[str, object] = {}
    withheld: dict[str, object] = {}

    def variables(changes: Overrides) -> object:
        found = (runner.reinterpret(run, each, as_overrides(changes)) for each in transfers)
        return [
            each and {(v.key, v.dtype, sizes_of(v.shape), v.certain) for v in each.variables}
            for each in found
        ]

    expected = cache(lambda: variables({}))

    def suffices(name: str, value: object) -> bool:
        return variables(withheld | {name: value}) == expected()

    for each in (setting for setting in settings if is_storable(setting.public)):
        name = each.origin.name
        value = _least(each.value, each.public, partial(suffices, name))
        if is_storable(value):
            stored[name] = value
            withheld |= {name: value} if each.public != each.value else {}
    return stored


def _least(value: object, public: object, suffices: Callable[[object], bool]) -> object:
    if public == value or suffices(_masked(public)):
        return _masked(public)
    if isinstance(value, str):
        return _least_text(without_credentials(value), str(public), suffices)
    if not (isinstance(value, list | tuple) and isinstance(public, list | tuple)):
        return _masked(public)
    items = list(value)

    def suffices_at(index: int, item: object) -> bool:
        return suffices([*items[:index], item, *items[index + 1 :]])

    for index, shown in enumerate(public):
        items[index] = _least(items[index], shown, partial(suffices_at, index))
    return items


def _least_text(text: str, public: str, suffices: Callable[[object], bool]) -> str:
    if PIECE.fullmatch(text):
        lengths = range(1, min(_LONGEST_PREFIX, len(text) - SHORTEST_SECRET) + 1)
        return next(filter(suffices, (text[:length] + HOLE for length in lengths)), text)
    shown = PIECE.findall(public)
    for piece in reversed([each for each in PIECE.finditer(text) if each[0] not in shown]):
        # Outside quotes, JSON and YAML take no `*`.
        masked = (text[: piece.start()] + mask + text[piece.end() :] for mask in "*0")
        text = next(filter(suffices, masked), text)
    return text


def _masked(public: object) -> object:
    """With `HOLE` for a withheld text, and `*` for a withheld part of one."""
    if isinstance(public, list | tuple):
        return list(map(_masked, public))
    return display(public) if isinstance(public, str) and public != HOLE else public
