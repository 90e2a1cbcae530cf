"""FastAPI and Flask: an application starts up, and then answers any one request."""

from collections.abc import Iterator
from functools import partial, reduce

from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Function, is_generator
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Arm, Runtime
from tflint_ckpt.interpreter.services import Service
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Unknown, Value, is_none, options_of
from tflint_ckpt.libraries.web_requests import Request, depends

models = Models()
models.function("fastapi.Depends", "fastapi.Security", ignores="**kwargs")(depends)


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


def _items(rt: Runtime, given: Value) -> tuple[Value, ...]:
    return () if is_none(given) else given.elements(rt).all


class _Registration(Value):
    def __init__(self, handler: Value, dependencies: Value) -> None:
        self.handler, self.dependencies = handler, dependencies


def _routes_in(routes: List) -> list[_Registration]:
    options = (each for route in routes.content.all for each in options_of(route))
    return [each for each in options if isinstance(each, _Registration)]


@models.cls("fastapi.APIRouter", "flask.Blueprint")
class WebRouter(Native):
    def __init__(self) -> None:
        super().__init__()
        self._startup, self._first, self._routes, self._routers = List(), List(), List(), List()
        self._before, self._before_any = List(), List()
        """Flask's hooks for its own routes, and a blueprint's for those of the application."""
        self._lifespan: Value = NONE
        self._dependencies: Value = NONE

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or Unknown(member=name, library="flask")

    @method("__init__", ignores="*args **kwargs")
    def configure(
        self,
        rt: Runtime,
        *,
        lifespan: Value = NONE,
        on_startup: Value = NONE,
        dependencies: Value = NONE,
    ) -> None:
        self._lifespan, self._dependencies = lifespan, dependencies
        if not is_none(on_startup):
            self._startup.replace(rt, on_startup.elements(rt))
        self.set_attribute(rt, "state", rt.library.call(rt, "types.SimpleNamespace"))

    @method(
        *("route", "api_route", "websocket", "get", "post", "put", "patch", "delete"),
        ignores="*args **kwargs",
    )
    def route(self, rt: Runtime, *, dependencies: Value = NONE) -> Value:
        def add(rt: Runtime, handler: Value) -> Value:
            self._routes.append(rt, _Registration(handler, dependencies))
            return handler

        return Builtin("register", add)

    @method("add_api_route", "add_url_rule", ignores="*args **kwargs")
    def add_route(
        self,
        rt: Runtime,
        path: Value = NONE,
        endpoint: Value = NONE,
        view_func: Value = NONE,
        *,
        dependencies: Value = NONE,
    ) -> None:
        """Flask's endpoint is a name, and FastAPI's the function."""
        self._routes.append(
            rt, _Registration(endpoint if is_none(view_func) else view_func, dependencies)
        )

    @method()
    def on_event(self, rt: Runtime, event_type: Value) -> Value:
        return _adding_to(self._startup if event_type.text(rt) == "startup" else List())

    @method()
    def add_event_handler(self, rt: Runtime, event_type: Value, func: Value) -> None:
        rt.call(self.on_event(rt, event_type), func)

    @method("before_first_request", "before_app_first_request")
    def before_all(self, rt: Runtime, f: Value) -> Value:
        return rt.call(_adding_to(self._first), f)

    @method()
    def before_request(self, rt: Runtime, f: Value) -> Value:
        return rt.call(_adding_to(self._before), f)

    @method()
    def before_app_request(self, rt: Runtime, f: Value) -> Value:
        return rt.call(_adding_to(self._before_any), f)

    @method("include_router", "register_blueprint", ignores="*args **kwargs")
    def include(
        self,
        rt: Runtime,
        router: Value = NONE,
        *,
        blueprint: Value = NONE,
        dependencies: Value = NONE,
    ) -> None:
        included = (blueprint if is_none(router) else router).unwrap()
        if not isinstance(included, WebRouter):
            return
        self._routers.append(rt, _Registration(included, dependencies))
        for hook in included._before_any.content.items:
            (self._before if isinstance(self, Service) else self._before_any).append(rt, hook)
        # FastAPI copies these, and also runs them in the router's own lifespan.
        for hook in included._startup.content.items:
            self._startup.append(rt, hook)

    def _tree(
        self, above: tuple[_Registration, ...] = ()
    ) -> Iterator[tuple["WebRouter", tuple[_Registration, ...]]]:
        """Each router, depth first, with the inclusions that lead to it."""
        yield self, above
        for link in _routes_in(self._routers):
            if isinstance(link.handler, WebRouter) and link not in above:
                yield from link.handler._tree((*above, link))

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
        def request(links: tuple[_Registration, ...], route: _Registration) -> None:
            given = [self._dependencies]
            for link in links:
                assert isinstance(link.handler, WebRouter)
                _call_each(rt, link.handler._before)
                given += link.dependencies, link.handler._dependencies
            needs = (need for each in (*given, route.dependencies) for need in _items(rt, each))
            Request(rt).answer(route.handler, needs)

        for router, _ in self._tree():
            _call_each(rt, router._first)
        _call_each(rt, self._before)
        requests = [
            (route.handler, partial(request, links, route))
            for router, links in self._tree()
            for route in _routes_in(router._routes)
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
        for router, _ in reversed(list(self._tree())):
            then = partial(router._start, rt, self.owner, then)
        then()


@models.function("uvicorn.run", "waitress.serve", ignores="*args **kwargs")
def run(rt: Runtime, app: Value) -> None:
    """uvicorn calls a factory even if it is not told that it has one."""
    if "builtins.str" in (app.types or ()) and HOLE not in app.text(rt):
        module, _, path = app.text(rt).partition(":")
        app = reduce(rt.getattr, path.split("."), rt.code.import_module(module))
    is_factory = isinstance(app, Function) and app.defaults.keys() >= set(app.parameters)
    if isinstance(served := (rt.call(app) if is_factory else app).unwrap(), Service):
        served.serve(rt)
