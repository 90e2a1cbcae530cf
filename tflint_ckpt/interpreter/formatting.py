"""String formatting that keeps what is known when some arguments are not."""

import re
from collections.abc import Iterator
from string import Formatter

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import counting
from tflint_ckpt.interpreter.containers import Tuple, printable
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Unknown, Value, origins_of, string

_PERCENT = re.compile(r"%(?:\(([^)]*)\))?([-#0 +]*[\d*]*(?:\.[\d*]*)?)[hlL]?([a-zA-Z%])")
_ACCESS = re.compile(r"\.([^.[]+)|\[([^]]+)\]")
_HUGE_WIDTH = re.compile(r"\d{5}")


def field(rt: Runtime, value: Value, conversion: str | None, spec: str) -> str:
    """One replacement field of an f-string or of `str.format`."""
    if conversion is None and (text := value.formatted(rt, spec)) is not None:
        return text
    if not spec and conversion in (None, "s"):
        return value.text(rt)
    if HOLE in spec or _HUGE_WIDTH.search(spec):
        return HOLE
    try:
        return format(Formatter().convert_field(printable(value), conversion), spec)
    except (NotKnown, TypeError, ValueError, OverflowError):
        return HOLE


def braces(rt: Runtime, template: Value, args: Args, kwargs: Kwargs) -> Value:
    """`template.format(*args, **kwargs)`."""
    automatic = iter(args)
    used = [template]
    holes: list[tuple[Value, str]] = []

    def argument(name: str) -> Value:
        head = re.split(r"[.[]", name)[0]
        if not head:
            value = next(automatic, Unknown())
        elif head.isdecimal():
            value = args[int(head)] if int(head) < len(args) else Unknown()
        else:
            value = kwargs.get(head, Unknown())
        for member, key in _ACCESS.findall(name[len(head) :]):
            index = Const(int(key) if key.isdecimal() else key)
            value = rt.getattr(value, member) if member else value.item(rt, index)
        used.append(value)
        return value

    def render(text: str) -> Iterator[str]:
        for literal, name, spec, conversion in Formatter().parse(text):
            yield literal
            if name is not None:
                value = argument(name)
                spec = "".join(render(spec or ""))
                yield (shown := field(rt, value, conversion, spec))
                if HOLE in shown:
                    holes.append((value, spec))

    try:
        result = string("".join(render(template.text(rt))), origins_of(*used))
    except ValueError:
        return rt.fail("ValueError")
    if len(holes) == 1 and isinstance(template, Const):
        return counting.spelled(result, holes[0][0], spec=holes[0][1])
    return result


def percent(rt: Runtime, template: Value, operand: Value) -> Value:
    """`template % operand`."""
    source = operand.unwrap()
    values = iter(source.content.items if isinstance(source, Tuple) else [operand])
    used = [template]
    holes: list[tuple[Value, str]] = []

    def substitute(match: re.Match[str]) -> str:
        key, flags, kind = match.groups()
        if kind == "%":
            return "%"
        while "*" in flags:
            used.append(next(values, Unknown()))
            flags = flags.replace("*", used[-1].text(rt).replace("*", HOLE), 1)
        if key is None:
            value = next(values, Unknown())
        else:
            value = operand.item(rt, Const(key)) if isinstance(source, Dict) else Unknown()
        used.append(value)
        if not isinstance(value, Const):
            holes.append((value, f"%{flags}{kind}"))
        if kind == "s" and not flags:
            return value.text(rt)
        try:
            return HOLE if _HUGE_WIDTH.search(flags) else f"%{flags}{kind}" % (printable(value),)
        except (NotKnown, TypeError, ValueError, OverflowError):
            return HOLE

    result = string(_PERCENT.sub(substitute, template.text(rt)), origins_of(*used))
    if len(holes) == 1 and isinstance(template, Const):
        return counting.spelled(result, holes[0][0], "mod", holes[0][1])
    return result
