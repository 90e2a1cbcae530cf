"""The constants of `string`."""

import string

from tflint_ckpt.interpreter.registry import Models

models = Models("string")

for _name in (
    *("ascii_letters", "ascii_lowercase", "ascii_uppercase", "digits", "hexdigits"),
    *("octdigits", "printable", "punctuation", "whitespace"),
):
    models.define(getattr(string, _name), _name)
for _name in ("letters", "lowercase", "uppercase"):
    models.alias(f"string.ascii_{_name}", f"string.{_name}")
