"""What `tf.saved_model.load` gives. Each use of it is noted on the restore.

A save records what it offers (`objects/offers.py`), and a load each use of its result.
`matching/demands.py` holds one against the other.

When each use exists:

- An attribute: it is a variable, a module, a layer or a `tf.function` of the saved object. Keras's
  methods, such as `predict`, are not stored.
- A call of the object: its `__call__` is a `tf.function`, or it is a Keras 2 model. What `export`
  writes has `serve` instead.
- A signature, or the endpoint of a `TFSMLayer`: the save names it, or it is the default one.
- A call's arguments: they fit a traced graph. Where their shapes or dtypes are not known, the
  verdict assumes that and says so.
- A key of a call's result: the function returns it. A signature calls a lone tensor `output_0`, or
  in a saved Keras 2 model by its layer's name. A subclassed Keras 2 model counts from `output_1`.

A missing use under an unknown condition or a `try` leaves the load unverified. So does a result
that is never used. Of a folder on disk that no run writes, only the signatures are read, from a
TensorFlow 2 `saved_model.pb` of up to 64 MiB.
"""

from __future__ import annotations

from typing import NamedTuple

from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.exports import CALL, Demand, Hop, Passed, Reaching
from tflint_ckpt.core.routes import VALUE, unescaped
from tflint_ckpt.frameworks.objects.graph import Links, Trackable
from tflint_ckpt.frameworks.objects.offers import form_of
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import SPREAD, Args, Kwargs, Unknown, Value, opaque

_ERRORS = ("AttributeError", "KeyError", "TypeError", "ValueError", "Exception", "BaseException")
_LONGEST = 8


class _Trail(NamedTuple):
    """How the program got from the loaded object to a value."""

    restore: Restore
    route: tuple[Hop, ...] = ()

    def take(self, rt: Runtime, hop: Hop, passed: Passed | None = None) -> _Trail:
        route, earlier = (*self.route, hop), self.restore.demands or ()
        is_sure = not (rt.paths.forked or rt.paths.catches(_ERRORS))
        demand = Demand(rt.location, route, passed, is_sure)
        if not rt.paths.speculating and demand not in earlier:
            self.restore.amend(demands=(*earlier, demand))
        return _Trail(self.restore, route)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> _Trail:
        passed = Passed(tuple(map(form_of, args)), {n: form_of(v) for n, v in kwargs.items()})
        return self.take(rt, CALL, None if SPREAD in kwargs else passed)

    def onto(self, value: Value) -> Value:
        """Go on watching, as far as two hops in the result of a call."""
        if type(value) is not Unknown or CALL in self.route[:-2] or len(self.route) > _LONGEST:
            return value
        part = _LoadedPart()
        vars(part).update(vars(value), trail=self, tested=set())
        return part


class _LoadedPart(Unknown):
    trail: _Trail
    tested: set[str]
    """The keys that the program has looked for with `in`, and so can do without."""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        trail = self.trail.take(rt, Hop(Reaching.ATTRIBUTE, name))
        if CALL in trail.route:
            return trail.onto(super().attribute(rt, name) or Unknown())
        return trail.onto(Unknown(self.origins, member=name))

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        self.tested.add(member.text(rt))
        return super().contains(rt, member)

    def item(self, rt: Runtime, key: Value) -> Value:
        if rt.paths.forked and key.text(rt) in self.tested:
            return super().item(rt, key)
        is_name = "builtins.str" in (key.types or ())
        hop = Hop(Reaching.KEY if is_name else Reaching.INDEX, key.text(rt))
        return self.trail.take(rt, hop).onto(super().item(rt, key))

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self.trail.call(rt, args, kwargs).onto(super().call(rt, args, kwargs))


class _Endpoint(_LoadedPart):
    """The layer around a function, which keeps `training` to itself."""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return Unknown.attribute(self, rt, name)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return super().call(rt, args, {n: v for n, v in kwargs.items() if n != "training"})


class LoadedObject(Trackable):
    """It holds the variables of the file, where those are known."""

    gap: str | None = None
    _assigned: frozenset[str] = frozenset()

    def __init__(self, restore: Restore, route: tuple[Hop, ...] = ()) -> None:
        super().__init__()
        self._trail = _Trail(restore, route)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        stored = self.member(rt, name)
        if name in self._assigned:
            return stored
        trail = self._trail.take(rt, Hop(Reaching.ATTRIBUTE, name))
        return stored or trail.onto(Unknown(member=name))

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        self._assigned |= {name}
        super().set_attribute(rt, name, value)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self._trail.call(rt, args, kwargs).onto(opaque(self).call(rt, args, kwargs))

    def endpoint(self, rt: Runtime, name: Value) -> Value:
        """The attribute of that name, or else the signature."""
        layer = _Endpoint(exists=True, library="keras")
        layer.tested = set()
        layer.trail = self._trail.take(rt, Hop(Reaching.ENDPOINT, name.text(rt)))
        return layer

    def links(self, rt: Runtime, exported: bool) -> Links:
        return super().links(rt, exported)._replace(gap=self.gap)

    def place(self, key: str, variable: Value) -> None:
        *parents, name = map(unescaped, key.removesuffix(f"/{VALUE}").split("/"))
        holder: Value = self
        for parent in parents:
            if isinstance(holder, LoadedObject):
                restore, route = holder._trail
                child = LoadedObject(restore, (*route, Hop(Reaching.ATTRIBUTE, parent)))
                holder = holder.attributes.setdefault(parent, child)
        if isinstance(holder, LoadedObject):
            holder.attributes[name] = variable
