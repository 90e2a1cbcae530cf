"""An optimizer's state, whose slots go where their weights go."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.repair.remap.layouts.arrays import (
    Array,
    constant,
    copy_of,
    followed_by,
    for_slots,
    sizes,
)
from tflint_ckpt.repair.remap.layouts.names import position, segments
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy

_MOMENTS = {"m": "momentum momentums", "v": "velocity velocities"}
_SLOTS: Mapping[str, Mapping[str, str]] = {
    "adam": {
        "m": "momentum momentums adam adamw",
        "v": "velocity velocities adam_1 adamw_1",
        "vhat": "velocity_hat velocity_hats",
    },
    "sgd": {"momentum": "m momentums"},
    "rmsprop": {
        "rms": "velocity velocities rmsprop",
        "momentum": "momentums rmsprop_1 rmsprop_2",
        "mg": "average_gradient average_gradients",
    },
    "adagrad": {"accumulator": "accumulators adagrad"},
    "adadelta": {
        "accum_grad": "accumulated_grad accumulated_grads accum adadelta",
        "accum_var": "accumulated_delta_var accumulated_delta_vars accum_update adadelta_1",
    },
    "adamax": {"m": "momentum", "v": "u norm"},
    "ftrl": {"accumulator": "accumulators accum ftrl", "linear": "linears ftrl_1"},
    "nadam": _MOMENTS,
    "lamb": _MOMENTS,
    "lion": {"m": "momentum momentums"},
}
"""For each algorithm, the other names that its slots have had."""
_ALGORITHMS = {"adamw": "adam", "lazyadam": "adam", "momentum": "sgd", "gradientdescent": "sgd"}
_SCALARS = {
    **dict.fromkeys(("iter", "iteration", "global_step"), "iterations"),
    **dict.fromkeys(("lr", "current_learning_rate"), "learning_rate"),
    **dict.fromkeys(("m_cache", "momentum_cache"), "u_product"),
}
_CORRECT_BY_STEPS = ("", "adam", "adamax", "nadam", "lamb")
_UNBUILT = "it has no slots yet at the load; call its `build` first to keep the saved ones"
_DEFAULTS = {"iterations": 0, "decay": 0, "u_product": 1}


class OptimizerState(NamedTuple):
    copies: tuple[Copy, ...]
    """For all of the new optimizer's variables, or for none: Keras 3 loads no part of them."""
    note: str
    """A sentence for the plan, if anything stays behind."""


@dataclass(frozen=True)
class _Optimizer:
    outline: Outline

    @cached_property
    def weights(self) -> list[HeldWeight]:
        return [weight for each in self.outline.walk() for weight in each.weights]

    @cached_property
    def algorithm(self) -> str:
        """Empty if the file does not tell."""
        words = (self.outline.kind, *(_word(each) for each in self.weights if each.slot_of))
        kind = self.outline.kind.lower().removesuffix("optimizer")
        if not kind:
            # Only `tf.train` names slots after their optimizer.
            known = {*_SLOTS, *_ALGORITHMS} - {"momentum"}
            kind = next((word for word in words if word in known), "")
        return _ALGORITHMS.get(kind, kind)

    @cached_property
    def scalars(self) -> dict[str, Variable]:
        words = ((_word(each), each.variable) for each in self.weights if not each.slot_of)
        return {_SCALARS.get(word, word): variable for word, variable in words}

    def slots(self, algorithm: str) -> dict[tuple[str, str], Variable]:
        """By their weight's key and their name."""
        names = {o: name for name, each in _SLOTS.get(algorithm, {}).items() for o in each.split()}
        found = [(each, _word(each)) for each in self.weights if each.slot_of]
        if any(word == "rmsprop_2" for _, word in found):
            names["rmsprop_1"] = "mg"
        return {(each.slot_of, names.get(word, word)): each.variable for each, word in found}

    def number(self, *names: str) -> float | None:
        values = (self.outline.config.get(name) for name in names)
        return next((value for value in values if isinstance(value, int | float)), None)


def optimizer_copies(old: Outline | None, new: Outline, weights: Iterable[Copy]) -> OptimizerState:
    """`weights` are the model's copies. `old` holds the `global_step` too, if there is one."""
    ours, made = _Optimizer(new), {copy.key: copy for copy in weights}
    if not ours.weights:
        return OptimizerState((), "")
    try:
        if old is None:
            raise CannotRemap("none was saved")
        return _carried(_with_names(_Optimizer(old), ours, made), ours, made)
    except CannotRemap as reason:
        note = f"The optimizer starts afresh, since {reason}."
    try:
        return OptimizerState(tuple(_fresh(ours, made)), note)
    except CannotRemap:
        return OptimizerState((), note)


def _with_names(old: _Optimizer, new: _Optimizer, made: Mapping[str, Copy]) -> _Optimizer:
    """A `.weights.h5` file only numbers its state: steps, perhaps a rate, and then the slots."""
    if not old.weights or not all("vars/" in w.variable.key and not w.name for w in old.weights):
        return old
    saved = [each.variable for each in sorted(old.weights, key=position)]
    scalars = [variable for variable in saved[:2] if variable.shape == ()]
    slots = sorted((each for each in new.weights if each.slot_of), key=position)
    if saved[len(scalars) :] and not slots:
        raise CannotRemap(_UNBUILT)
    weights = [made.get(slot.slot_of) for slot in slots]
    shapes = [sizes(variable) for variable in saved[len(scalars) :]]
    if len(shapes) != len(slots) or shapes != [
        sizes(w.source) for w in weights if w and not w.make
    ]:
        raise CannotRemap("the saved slots have no names, and are not those that it needs")
    twins = Counter(sizes(w.variable) for w in {w.key: w for w in weights if w}.values())
    if any(w and w.key != w.source.key and twins[sizes(w.variable)] > 1 for w in weights):
        raise CannotRemap("the saved slots have no names, and weights of one shape have moved")
    named = list(map(HeldWeight, scalars, ("iterations", "learning_rate")))
    for variable, slot, weight in zip(saved[len(scalars) :], slots, weights, strict=False):
        named.append(HeldWeight(variable, slot.name, weight.source.key if weight else ""))
    return _Optimizer(replace(old.outline, weights=tuple(named), children=()))


def _carried(old: _Optimizer, new: _Optimizer, made: Mapping[str, Copy]) -> OptimizerState:
    algorithm = new.algorithm or old.algorithm
    if old.algorithm not in ("", algorithm):
        raise CannotRemap(f"the saved state is {old.algorithm}'s, and it is {algorithm}")
    saved, wanted = old.slots(algorithm), new.slots(algorithm)
    if saved and not wanted and algorithm != "sgd":
        raise CannotRemap(_UNBUILT)
    if wanted and not {name for _, name in wanted} <= {name for _, name in saved}:
        raise CannotRemap("slots that it needs were not saved")
    if not old.algorithm and algorithm != "sgd" and {n for _, n in saved} - {n for _, n in wanted}:
        raise CannotRemap("the saved slots are another optimizer's")
    copies = [_scalar(old, new, name, variable) for name, variable in new.scalars.items()]
    unsaved = 0
    for (key, name), variable in wanted.items():
        weight = made.get(key)
        sources = [saved.get((each.key, name)) for each in weight.sources] if weight else []
        if weight and sources and all(sources):
            copies.append(_slot(variable, weight, [each for each in sources if each], new))
        else:
            unsaved += 1
            copies.append(_first_slot(new, name, variable, weight))
    if len(copies) != len(new.weights):
        raise CannotRemap("not all of its variables are known by name")
    note = f"{unsaved} of the optimizer's slots were not saved, and start afresh."
    return OptimizerState(tuple(copies), note * bool(unsaved))


def _fresh(new: _Optimizer, made: Mapping[str, Copy]) -> Iterator[Copy]:
    slots = new.slots(new.algorithm)
    if len(slots) + len(new.scalars) != len(new.weights):
        raise CannotRemap("not all of its variables are known by name")
    yield from (_first_scalar(new, name, variable) for name, variable in new.scalars.items())
    for (key, name), variable in slots.items():
        yield _first_slot(new, name, variable, made.get(key))


def _slot(wanted: Variable, weight: Copy, sources: list[Variable], new: _Optimizer) -> Copy:
    if any(sizes(a) != sizes(b) for a, b in zip(sources, weight.sources, strict=True)):
        raise CannotRemap(f"the saved {sources[0].key} does not have the shape of its weight")
    move = for_slots(weight)
    conversion = "as its weight" * bool(move)
    if re.search(r"/Momentum$", sources[0].key):
        # `tf.train.MomentumOptimizer` sums gradients, and Keras sums steps.
        rate = new.number("learning_rate", "lr")
        if rate is None:
            raise CannotRemap("its momentum depends on a learning rate that is not known")
        move, conversion = followed_by(move, lambda a: a * -rate), f"times {-rate:g}"
    gives = sizes(weight.variable)
    return copy_of(wanted, *sources, make=move, gives=gives, conversion=conversion)


def _first_slot(new: _Optimizer, name: str, wanted: Variable, weight: Copy | None) -> Copy:
    given = new.number("initial_accumulator_value")
    value = (0.1 if given is None else given) if name == "accumulator" else 0
    return constant(wanted, value, sizes(weight.variable if weight else wanted), "starts afresh")


def _scalar(old: _Optimizer, new: _Optimizer, name: str, wanted: Variable) -> Copy:
    if name == "iterations" and (power := old.scalars.get("beta2_power")):
        return _steps(wanted, power, old.number("beta2") or new.number("beta_2") or 0.999)
    if saved := old.scalars.get(name):
        return copy_of(wanted, saved)
    if name == "iterations" and (new.algorithm or old.algorithm) in _CORRECT_BY_STEPS:
        raise CannotRemap("its count of steps was not saved")
    return _first_scalar(new, name, wanted)


def _first_scalar(new: _Optimizer, name: str, wanted: Variable) -> Copy:
    given = new.number(name)
    value = _DEFAULTS.get(name) if given is None else given
    if value is None:
        raise CannotRemap(f"its {name or 'state'} is neither saved nor known from the code")
    return constant(wanted, value, (), f"{value:g}, as in the code")


def _steps(wanted: Variable, power: Variable, beta: float) -> Copy:
    """`tf.train.AdamOptimizer` counts its steps as `beta ** (steps + 1)`."""

    def make(array: Array) -> Array:
        import numpy as np

        # Once the power has underflowed, the count has no effect on Adam.
        exponent = math.log(max(float(array), 1e-38)) / math.log(np.float32(beta))
        return np.asarray(max(round(exponent) - 1, 0), np.int64)

    copy = Copy(wanted.key, wanted.dtype or "int64", (power,), make, ())
    return replace(copy, conversion=f"the steps that make this power of {beta:g}")


def _word(weight: HeldWeight) -> str:
    return segments(weight.name)[-1].lstrip("_").lower()
