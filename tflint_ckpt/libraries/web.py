"""FastAPI and Flask: an application starts up, and then answers any one request."""

from functools import partial

from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Function, is_generator
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Arm, Runtime
from tflint_ckpt.interpreter.services import Service
from tflint_ckpt.interpreter.values import FALSE, NONE, SPREAD, TRUE, Unknown, Value, is_none

models = Models()


class _Dependency(Unknown):
    provider: Value = NONE


@models.function("fastapi.Depends", "fastapi.Security", ignores="**kwargs")
def depends(rt: Runtime, dependency: Value = NONE) -> Value:
    marker = _Dependency()
    marker.provider = dependency
    return marker


def _handle(rt: Runtime, handler: Value) -> Value:
    """Call it with what its dependencies give. The rest comes from the request."""
    if not isinstance(handler, Function):
        return handler.call(rt, (), {SPREAD: Unknown()})
    arguments: dict[str, Value] = {name: Unknown() for name in handler.parameters}
    for name, default in handler.defaults.items():
        provider = default.provider if isinstance(default, _Dependency) else NONE
        if provider.user_code:
            yields = isinstance(provider, Function) and is_generator(provider.node)
            arguments[name] = Unknown() if yields else _handle(rt, provider)
    return handler.call(rt, (), arguments)


def _call_each(rt: Runtime, hooks: List) -> None:
    sure, rest, _ = hooks.content
    for hook in sure:
        rt.call(hook)
    if rest is not None:
        rt.paths.maybe(partial(rt.call, rest))


def _adding_to(functions: List) -> Value:
    def add(rt: Runtime, function: Value) -> Value:
        functions.append(rt, function)
        return function

    return Builtin("register", add)


@models.cls("fastapi.APIRouter", "flask.Blueprint")
class WebRouter(Native):
    def __init__(self) -> None:
        super().__init__()
        self._startup, self._before, self._handlers, self._routers = List(), List(), List(), List()
        self._lifespan: Value = NONE

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or Unknown(member=name, library="flask")

    @method("__init__", ignores="*args **kwargs")
    def configure(self, rt: Runtime, *, lifespan: Value = NONE, on_startup: Value = NONE) -> None:
        self._lifespan = lifespan
        if not is_none(on_startup):
            self._startup.replace(rt, on_startup.elements(rt))
        self.set_attribute(rt, "state", rt.library.call(rt, "types.SimpleNamespace"))

    @method(
        *("route", "api_route", "websocket", "get", "post", "put", "patch", "delete"),
        ignores="*args **kwargs",
    )
    def route(self, rt: Runtime) -> Value:
        return _adding_to(self._handlers)

    @method()
    def on_event(self, rt: Runtime, event_type: Value) -> Value:
        return _adding_to(self._startup if event_type.text(rt) == "startup" else List())

    @method()
    def add_event_handler(self, rt: Runtime, event_type: Value, func: Value) -> None:
        rt.call(self.on_event(rt, event_type), func)

    @method("before_first_request", "before_app_first_request", "before_app_request")
    def before_all(self, rt: Runtime, f: Value) -> Value:
        return rt.call(_adding_to(self._startup), f)

    @method()
    def before_request(self, rt: Runtime, f: Value) -> Value:
        return rt.call(_adding_to(self._before), f)

    @method("include_router", "register_blueprint", ignores="*args **kwargs")
    def include(self, rt: Runtime, router: Value = NONE, *, blueprint: Value = NONE) -> None:
        self._routers.append(rt, blueprint if is_none(router) else router)

    def _tree(self) -> list["WebRouter"]:
        routers = [self]
        for router in routers:
            below = (each.unwrap() for each in router._routers.content.all)
            routers += [r for r in below if isinstance(r, WebRouter) and r not in routers]
        return routers

    def _start(self, rt: Runtime, app: Value, then: Arm) -> None:
        """A lifespan takes the place of the handlers of the start-up event."""
        lifespan = self._lifespan
        if is_none(lifespan):
            _call_each(rt, self._startup)
            then()
            return
        if isinstance(lifespan, Function) and is_generator(lifespan.node):
            lifespan = rt.library.call(rt, "contextlib.contextmanager", lifespan)

        def body(state: Value) -> None:
            then()

        rt.call(lifespan, app).enter(rt, body)

    def _answer(self, rt: Runtime) -> None:
        def request(router: WebRouter, handler: Value) -> None:
            if router is not self:
                _call_each(rt, router._before)
            _handle(rt, handler)

        _call_each(rt, self._before)
        requests = [
            (handler, partial(request, router, handler))
            for router in self._tree()
            for handler in router._handlers.content.all
        ]
        # A loaded SavedModel is judged by its uses, which any handler may hold.
        loads = any(isinstance(e, Restore) and e.demands is not None for e in rt.findings.events)
        relevant = [each for each in requests if loads or rt.paths.call_matters(*each)]
        # Once a request saves, what another restores depends on their order.
        if relevant and not any(rt.paths.call_saves(*each) for each in relevant):
            rt.paths.fork([*(arm for _, arm in relevant), lambda: None])


@models.cls("fastapi.FastAPI", "flask.Flask")
class WebApplication(WebRouter, Service):
    is_served: Value = FALSE

    @method("run", ignores="*args **kwargs")
    def serve(self, rt: Runtime) -> None:
        if self.is_served.truth(rt) is not False:
            return
        self.is_served = TRUE
        then: Arm = partial(self._answer, rt)
        for router in reversed(self._tree()):
            then = partial(router._start, rt, self.owner, then)
        then()


@models.function("uvicorn.run", "waitress.serve", ignores="*args **kwargs")
def run(rt: Runtime, app: Value, *, factory: Value = FALSE) -> None:
    if "builtins.str" in (app.types or ()) and HOLE not in app.text(rt):
        module, _, name = app.text(rt).partition(":")
        app = rt.getattr(rt.code.import_module(module), name)
    served = (rt.call(app) if factory.truth(rt) else app).unwrap()
    if isinstance(served, Service):
        served.serve(rt)
