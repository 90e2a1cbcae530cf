"""What a Keras layer holds: its variables and sublayers, in the order of each version."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import filterfalse

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras import versions
from tflint_ckpt.frameworks.keras.holdings import (
    BOOKKEEPING,
    Holdings,
    Split,
    Tracked,
    distinct,
    entries_of,
    is_metric,
    is_plain,
)
from tflint_ckpt.frameworks.keras.nodes import flatten
from tflint_ckpt.frameworks.keras.variables import is_keras_variable
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import Layer
from tflint_ckpt.frameworks.objects.construction import Makeup
from tflint_ckpt.frameworks.objects.containers import (
    copied_by_keras_3,
    is_nested,
    is_walked,
    is_wrapped,
)
from tflint_ckpt.interpreter.containers import Container, List, Sequence
from tflint_ckpt.interpreter.heap import Readings, watching
from tflint_ckpt.interpreter.mappings import Dict, Set
from tflint_ckpt.interpreter.native import attribute
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Elements, Essence, Unknown, Value

_NOTHING = Elements()
_DEPTH = 4
_WEIGHT_LISTS = frozenset(
    "weights trainable_weights non_trainable_weights _trainable_weights".split()  # noqa: SIM905
)


def _is_module(value: Value) -> bool:
    return "tf.Module" in (value.types or ())


class TrackingLayer(Layer):
    """The part of a Keras layer that keeps what is given and assigned to it."""

    unjournalled = (*Layer.unjournalled, "_holdings", "_may_gain_layers")

    _keras_3 = False
    _unseen: frozenset[str] = frozenset()
    """The attributes that standalone Keras does not look into."""
    _holdings: tuple[object, Readings | None, Holdings] | None = None
    """With the state of the layer, and of its containers, for which they hold."""
    _may_gain_layers = False
    """Whether it was ever assigned more than plain layers, such as a list that may grow."""

    def __init__(self, package: str, class_name: str, kind: LayerKind) -> None:
        super().__init__(class_name, kind)
        self.package = package
        self.arguments: dict[str, Value] = {}
        """What the library's constructor was given, by parameter."""
        self.own_arguments: dict[str, Value] = {}
        """The same for the constructor of the program's subclass."""
        self._attached = List()
        """Keras 3 orders sublayers by when it first saw them, and keeps replaced ones."""

    def is_keras_3(self, rt: Runtime) -> bool:
        if versions.is_keras_3(rt, self.package) is not self._keras_3:
            self._keras_3 = not self._keras_3
        return self._keras_3

    def tracked(self) -> Tracked:
        """Its attributes in the order of assignment, and whether each surely exists."""
        return self.holdings().tracked

    def own_parts(self) -> Essence:
        parts = self.attributes.parts()
        pairs = zip(parts[::2], parts[1::2], strict=True)
        kept = (pair for pair in pairs if getattr(pair[0], "value", None) not in BOOKKEEPING)
        return [part for pair in kept for part in pair]

    def makeup(self) -> Makeup:
        """All that it holds."""
        attached = List(self._attached.content.items)
        return Makeup(self.attributes, BOOKKEEPING, (self.learned, self.fixed, attached))

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if value is not None and not isinstance(value, Const) and name not in BOOKKEEPING:
            if self.is_keras_3(rt) and isinstance(self.owner, Instance):
                value = copied_by_keras_3(rt, value)
            if self._overlooks(rt, name, value):
                self._unseen |= {name}
            else:
                if name in self._unseen:
                    self._unseen -= {name}
                self._track(rt, value)
            if isinstance(self.attributes.own(name), Const):
                # `self.head = None` does not reserve a place.
                super().set_attribute(rt, name, None)
        elif value is not None and name == "_trainable_weights" and self._is_plain_standalone(rt):
            self._track(rt, value)
        super().set_attribute(rt, name, value)
        # The constructor's default leaves a frozen layer frozen inside a wrapper.
        if name == "trainable" and value is not None and self.label.text:
            for variable in filter(_is_frozen, self.learned.content.items):
                variable.set_attribute(rt, name, None)
            is_wrapper = self.class_name not in ("Layer", "Model", "Sequential")
            children = self.children().items
            if children and not is_wrapper and versions.is_multi_backend(rt, self.package):
                return
            for child in children:
                if (
                    isinstance(inner := child.unwrap(), TrackingLayer)
                    and inner.option(name) is not value
                ):
                    inner.set_attribute(rt, name, value)

    def _is_plain_standalone(self, rt: Runtime) -> bool:
        return self.class_name == "Layer" and versions.is_multi_backend(rt, self.package)

    def _overlooks(self, rt: Runtime, name: str, value: Value) -> bool:
        """Standalone Keras tracks no container, and before 2.3 only the layers of a model."""
        inner, is_model = value.unwrap(), self.class_name == "Model"
        is_own = isinstance(self.owner, Instance) and (is_model or self.class_name == "Layer")
        if not is_own or name in _WEIGHT_LISTS or not versions.is_multi_backend(rt, self.package):
            return False
        if isinstance(inner, Sequence | Dict | Set):
            return True
        if isinstance(inner, VariableValue):
            return inner not in self.own_weights().items and not rt.has(Behaviour.TRACKS_ATTRIBUTES)
        return self._is_child(value) and not (is_model or rt.has(Behaviour.TRACKS_ATTRIBUTES))

    def _may_list_unseen(self) -> bool:
        """Whether a property of the program's own may add their weights to the layer's."""
        classes = self.owner.cls.mro if isinstance(self.owner, Instance) else ()
        overrides = any(name in cls.attributes for cls in classes for name in _WEIGHT_LISTS)
        values = filter(None, map(self.attributes.own, self._unseen))
        members = (member for value in values for member in self._members(value))
        return overrides and any(
            self._is_child(each) or self._is_variable(each) for each in members
        )

    def _track(self, rt: Runtime, value: Value) -> None:
        """What has been appended to its containers meanwhile comes before the new value."""
        if is_plain(value) or (self.owner is self and self._is_listed(value)):
            return
        members = list(self._members(value))
        if not self._keras_3 and is_nested(value) and not is_wrapped(value):
            members = list(self._loose_variables(value))
        if variables := list(filter(self._is_variable, members)):
            for variable in dict.fromkeys((*self.own_weights().items, *variables)):
                if not self._is_listed(variable):
                    (self.learned if _is_trainable(variable) else self.fixed).append(rt, variable)
        if self._keras_3 and (layers := tuple(filter(self._is_child, members))):
            earlier = self._attached.content
            if self._may_gain_layers or earlier.rest or Unknown in map(type, earlier.items):
                earlier = self.children()
            new = tuple(layer for layer in dict.fromkeys(layers) if layer not in earlier.items)
            self._attached.replace(rt, Elements(earlier.items + new, earlier.rest))
        if isinstance(value.unwrap(), Container | Unknown):
            self._may_gain_layers = True

    def _is_listed(self, value: Value) -> bool:
        return value in self.learned.content.all or value in self.fixed.content.all

    def _members(self, value: Value, depth: int = _DEPTH) -> Iterator[Value]:
        """What tracking finds in a value. An `Unknown` stands for members that are not sure."""
        inner = value.unwrap()
        if isinstance(inner, Unknown):
            found = [m for option in inner.options for m in self._members(option, depth)]
            yield from found
            if any(map(self._is_child, found)):
                yield Unknown(options=tuple(found))
        elif not depth or not isinstance(inner, Sequence | Dict | Set):
            yield value
        elif not (is_walked(value) if self._keras_3 else is_wrapped(value)):
            if not self._keras_3 and depth < _DEPTH:
                yield from self._loose_variables(value)
        elif isinstance(inner, Dict):
            entries = list(inner.entries.listing())
            if not self._keras_3:
                entries.sort(key=lambda entry: repr(entry[0]))
            for _, item, certain in entries:
                yield from self._members(item if certain else Unknown(options=(item,)), depth - 1)
        elif isinstance(inner, Sequence):
            items, rest, _ = inner.content
            for item in (*items, Unknown(options=(rest,))) if rest else items:
                yield from self._members(item, depth - 1)
        else:
            yield from self._members(Unknown(options=tuple(inner.parts())), depth - 1)

    def _loose_variables(self, value: Value) -> Iterator[Value]:
        """In a container that it does not wrap, Keras 2 finds the variables but no layers."""
        return filter(self._is_variable, flatten(value) if is_nested(value) else ())

    def holdings(self) -> Holdings:
        entries = [entry for entry in self.attributes.items() if type(entry[1]) is not Const]
        learned, fixed, attached = self.learned.content, self.fixed.content, self._attached.content
        state = entries, learned, fixed, attached, self._keras_3, self._unseen
        known = self._holdings
        if known and known[0] == state and (known[1] is None or known[1].hold()):
            return known[2]
        tracked, values = entries_of(self.attributes), self._seen_values()
        with watching() as reads:
            held = [member for value in values for member in self._members(value)]
            leaves = [leaf for _, value, _ in tracked for leaf in flatten(value)]
            children = self._children_among(held, attached)
        split = self._weights_among(held, learned, fixed)
        found = Holdings(tracked, children, split, distinct(*split), [*filter(is_metric, leaves)])
        self._holdings = state, Readings(reads) if reads else None, found
        return found

    def _seen_values(self) -> list[Value]:
        attributes = self.attributes
        return [
            value if isinstance(name, str) and value is entry else Unknown(options=(value,))
            for name, entry in attributes.items()
            if type(entry) is not Const and name not in BOOKKEEPING and name not in self._unseen
            if not is_plain(value := attributes.own(name)) and value
        ]

    def _is_variable(self, value: Value) -> bool:
        return isinstance(value, VariableValue) and (not self._keras_3 or is_keras_variable(value))

    def _is_child(self, value: Value) -> bool:
        if isinstance(inner := value.unwrap(), Layer):
            return inner is not self and not is_metric(inner)
        return not self._keras_3 and _is_module(value)

    def _children_among(self, held: list[Value], attached: Elements) -> Elements:
        held = [value for value in held if not isinstance(value, VariableValue | Const)]
        if not held and not attached.all:
            return _NOTHING
        found = list(filter(self._is_child, held))
        if self._keras_3:
            # What was appended to a list since the last assignment came in the order of creation.
            found.sort(key=_creation_order)
        unsure = [value for value in held if isinstance(value, Unknown)]
        return distinct(attached, Elements(tuple(found), next(iter(unsure), None)))

    def _weights_among(self, held: list[Value], learned: Elements, fixed: Elements) -> Split:
        known = {*learned.all, *fixed.all}
        late = [value for value in held if value not in known and self._is_variable(value)]
        late_learned, late_fixed = _by_training(late) if late else (_NOTHING, _NOTHING)
        return distinct(learned, late_learned), distinct(fixed, late_fixed)

    def children(self) -> Elements:
        """Its direct sublayers. `rest` is set when it is not sure which they are."""
        return self.children_in(self.holdings())

    def children_in(self, held: Holdings) -> Elements:
        children = held.children
        if self._unseen and children.rest is None and self._may_list_unseen():
            return distinct(children, Elements((), Unknown()))
        return children

    def own_weights(self) -> Elements:
        return self.holdings().weights

    def stored_weights(self) -> Elements:
        """Those of its own that a file by path holds."""
        return self.own_weights()

    def order_weights(self, own: Elements, inner: Elements) -> Elements:
        """The order of its own weights and those of its sublayers."""
        return distinct(own, inner)

    def split_weights(self, rt: Runtime, above: tuple[Value, ...] = ()) -> Split:
        """Its trainable weights, and the others."""
        held = self.holdings()
        children, (learned, fixed) = self.children_in(held), held.split
        trainable = self.option("trainable").truth(rt)
        if trainable is False and above and self.is_keras_3(rt):
            # Keras 3 asks each variable, and freezing never reached the sublayers that came later.
            learned, fixed, trainable = Elements(), distinct(learned, fixed), True
        if children.all:
            inner = [
                _split(rt, child, (*above, self))
                for child in children.items
                if child.unwrap() not in above
            ]
            unsure = Elements((), children.rest)
            own = set(learned.items)
            is_repeated = own and not all(own.isdisjoint(split[0].items) for split in inner)
            if is_repeated and self._is_plain_standalone(rt):
                # It lists such a weight twice, and may then fail to save it.
                unsure = Elements((), Unknown())
            learned, fixed = (
                self.order_weights(part, distinct(*[split[side] for split in inner], unsure))
                for side, part in enumerate((learned, fixed))
            )
        if trainable is False:
            return Elements(), self.all_weights(rt, above, (learned, fixed))
        if trainable is None and learned.all and not versions.builds_graph(rt, self.package):
            return distinct(learned, Elements((), Unknown())), fixed
        if self._keras_3 and any(map(_is_frozen, learned.items)):
            kept = tuple(variable for variable in learned.items if not _is_frozen(variable))
            others = (v for v in self.all_weights(rt, above).items if v not in kept)
            return Elements(kept, learned.rest), Elements(tuple(others), fixed.rest)
        return learned, fixed

    def all_weights(
        self, rt: Runtime, above: tuple[Value, ...] = (), split: Split | None = None
    ) -> Elements:
        if self.is_keras_3(rt):
            held = self.holdings()
            own, children = held.weights, self.children_in(held)
            return (
                distinct(own, self.weights_in(rt, children.items, above)) if children.all else own
            )
        return distinct(*(split or self.split_weights(rt, above)))

    def weights_in(self, rt: Runtime, held: Iterable[Value], above: tuple[Value, ...]) -> Elements:
        """The weights of one value after the other. A container lists its trainable ones first."""
        parts, above = list[Elements](), (*above, self)
        for value in held:
            if (inner := value.unwrap()) in above or self._is_variable(value):
                continue
            if isinstance(inner, TrackingLayer):
                parts.append(inner.all_weights(rt, above))
                continue
            members = [each for each in self._members(value) if each.unwrap() not in above]
            splits = [_split(rt, m, above) for m in members if self._is_child(m) or is_metric(m)]
            splits.append(_by_training(list(filter(self._is_variable, members))))
            parts += (split[side] for side in (0, 1) for split in splits)
        return distinct(*parts, Elements((), self.children().rest))

    @attribute("trainable_weights", "trainable_variables")
    def trainable_weights(self, rt: Runtime) -> Value:
        if self._is_plain_standalone(rt) and not rt.has(Behaviour.TRACKS_ATTRIBUTES):
            # It hands out its own list, to which programs append.
            return self.learned if self.option("trainable").truth(rt) else List()
        return List(self.split_weights(rt)[0])

    @attribute("non_trainable_weights", "non_trainable_variables")
    def non_trainable_weights(self, rt: Runtime) -> Value:
        return List(self.split_weights(rt)[1])

    @attribute("weights", "variables")
    def weights(self, rt: Runtime) -> Value:
        return List(self.all_weights(rt))


def _is_trainable(variable: Value) -> bool:
    return isinstance(variable, VariableValue) and variable.spec.trainable is not False


def _by_training(variables: list[Value]) -> Split:
    return (
        Elements(tuple(filter(_is_trainable, variables))),
        Elements(tuple(filterfalse(_is_trainable, variables))),
    )


def _is_frozen(variable: Value) -> bool:
    """Keras 3 lets a program freeze a single variable."""
    flag = variable.attributes.own("trainable") if isinstance(variable, VariableValue) else None
    return isinstance(flag, Const) and not flag.value


def _creation_order(layer: Value) -> int:
    inner = layer.unwrap()
    return inner.attributes.born if isinstance(inner, Layer) else 0


def _split(rt: Runtime, child: Value, above: tuple[Value, ...]) -> Split:
    if isinstance(inner := child.unwrap(), TrackingLayer):
        return inner.split_weights(rt, above)
    return (
        rt.getattr(child, "trainable_variables").elements(rt),
        rt.getattr(child, "non_trainable_variables").elements(rt),
    )
