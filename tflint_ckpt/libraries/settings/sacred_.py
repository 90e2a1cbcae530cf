"""Sacred, whose experiments call their commands with the entries of a configuration."""

from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.decorators import decorate
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.native import Builtin, Native, harmless, method
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Const,
    Essence,
    Kwargs,
    Unknown,
    Value,
    is_none,
)
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.injection import Injections, injected

models = Models("sacred")

_OF_EACH_RUN = ("_run", "_log", "_rnd", "_seed", "seed")


@models.cls("Experiment", "Ingredient")
class Experiment(Native):
    types = ("sacred.Experiment",)
    default = ""

    def __init__(self) -> None:
        super().__init__()
        self.commands: dict[str, Value] = {}
        self.path = ""

    def essence(self, rt: Runtime) -> Essence:
        return ("sacred", self.path)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or Unknown(member=name)

    @method("__init__", ignores="*args **kwargs")
    def configure(self, rt: Runtime, name: Value = NONE) -> None:
        self.path = "" if is_none(name) else f"{name.text(rt)}."

    @method("config", "named_config", "config_hook", "add_config", "add_named_config")
    def add_source(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        named = (part for pair in sorted(kwargs.items()) for part in pair)
        rt.state(Injections).note(rt, self, *args, *named)
        return Unknown()

    @method("pre_run_hook", "post_run_hook", ignores="*args **kwargs")
    def add_hook(self, rt: Runtime) -> Value:
        rt.gap("the hooks of a Sacred experiment are not followed")
        return Unknown()

    @method()
    def capture(self, rt: Runtime, function: Value = NONE, prefix: Value = NONE) -> Value:
        if is_none(function):
            return Builtin("capture", lambda rt, target: self.capture(rt, target, prefix))
        if not isinstance(function, Function):
            return decorate(rt, External("sacred.capture"), function)
        stem = self.path if is_none(prefix) else f"{self.path}{prefix.text(rt)}."
        return injected(rt, function, stem, unsteady=_OF_EACH_RUN)

    @method(ignores="unobserved")
    def command(self, rt: Runtime, function: Value = NONE, prefix: Value = NONE) -> Value:
        if is_none(function):
            return Builtin("command", lambda rt, target: self.command(rt, target, prefix))
        captured = self.capture(rt, function, prefix)
        self.commands = self.commands | {rt.getattr(function, "__name__").text(rt): captured}
        return captured

    @method()
    def main(self, rt: Runtime, function: Value) -> Value:
        self.default = rt.getattr(function, "__name__").text(rt)
        return self.command(rt, function)

    @method()
    def automain(self, rt: Runtime, function: Value) -> Value:
        captured = self.main(rt, function)
        if rt.getattr(function, "__module__").text(rt) == "__main__":
            self.run_commandline(rt)
        return captured

    @method()
    def run_commandline(self, rt: Runtime, argv: Value = NONE) -> Value:
        words = options.arguments(rt, argv).texts[not is_none(argv) :]
        given = [word for word in words[:1] if word != "with" and not word.startswith("-")]
        updates = words[len(given) :]
        rt.state(Injections).note(rt, None if HOLE in "".join(updates) else tuple(updates))
        origin = Origin(Source.FLAG, "command", rt.location)
        name = Const(given[0] if given else self.default)
        return self._start(
            rt, rt.settings.read(origin, name, given=bool(given), choices=self.commands)
        )

    @method(ignores="info meta_info options")
    def run(
        self,
        rt: Runtime,
        command_name: Value = NONE,
        config_updates: Value = NONE,
        named_configs: Value = NONE,
    ) -> Value:
        rt.state(Injections).note(rt, config_updates, named_configs)
        return self._start(rt, Const(self.default) if is_none(command_name) else command_name)

    def _start(self, rt: Runtime, name: Value) -> Value:
        if command := self.commands.get(name.text(rt)):
            with rt.paths.depending(name.origins):
                command.call(rt, (), {})
        else:
            rt.gap("the command that Sacred runs is not known")
        return Unknown()

    record = harmless(
        "add_artifact", "add_resource", "add_source_file", "add_package_dependency", "log_scalar"
    )


@models.fallback("observers")
def observer(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    return Unknown(exists=True)
