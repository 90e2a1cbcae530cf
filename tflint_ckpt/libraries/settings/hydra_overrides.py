"""Hydra's grammar of overrides, such as `+model.sizes=[8,4]`."""

import re
from typing import NamedTuple

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.libraries.settings.documents import MAX_DEPTH

_OVERRIDE = re.compile(r"(~|\+{0,2})([\w./@-]+)(?:=(.*))?", re.S)
_TOKEN = re.compile(r"""\s*('[^'\\]*'|"[^"\\]*"|(?:\$\{[^{}]*\}|[\w/+.$%*@?| :-])+)\s*""", re.A)
_ENTRY = re.compile(r"\s*([A-Za-z_]\w*)\s*:")
_WHOLE = r"(0|[1-9](_?\d)*)"
_POINT = rf"({_WHOLE}\.|{_WHOLE}?\.\d(_?\d)*)"
_FLOAT = re.compile(rf"[-+]?({_POINT}|({_WHOLE}|{_POINT})e[-+]?\d(_?\d)*|inf|nan)", re.I)
_WORDS = {"null": None, "true": True, "false": False}


class Override(NamedTuple):
    prefix: str
    key: str
    text: str

    @classmethod
    def parse(cls, word: str) -> "Override":
        match = _OVERRIDE.fullmatch(word)
        if not match or (match[3] is None and match[1] != "~"):
            raise NotKnown
        return cls(match[1], match[2], match[3] or "")

    @property
    def value(self) -> object:
        """`...` for a sweep, a function, an escape, or whatever else is not understood."""
        if HOLE in self.text or self.text.count("[") + self.text.count("{") > MAX_DEPTH:
            return ...
        try:
            value, rest = _element(self.text) if self.text else ("", "")
        except (NotKnown, ValueError):
            return ...
        return ... if rest else value


def _element(text: str) -> tuple[object, str]:
    """The first value, and the text after it."""
    text = text.lstrip()
    if not text.startswith(("[", "{")):
        if not (token := _TOKEN.match(text)):
            raise NotKnown
        return _primitive(token[1].strip()), text[token.end() :]
    is_list, entries = text[0] == "[", dict[object, object]()
    closing, text = "]" if is_list else "}", text[1:].lstrip()
    while not text.startswith(closing):
        key: object = len(entries)
        if not is_list:
            if not (entry := _ENTRY.match(text)):
                raise NotKnown
            key, text = entry[1], text[entry.end() :]
        entries[key], text = _element(text)
        if not text.startswith((",", closing)):
            raise NotKnown
        text = text.removeprefix(",")
    return list(entries.values()) if is_list else entries, text[1:].lstrip()


def _primitive(token: str) -> object:
    if token.startswith(("'", '"')):
        return token[1:-1]
    if re.fullmatch(rf"[-+]?{_WHOLE}", token):
        return int(token)
    return float(token) if _FLOAT.fullmatch(token) else _WORDS.get(token.lower(), token)
