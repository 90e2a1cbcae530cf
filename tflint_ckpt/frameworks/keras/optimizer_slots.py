"""The variables of each of Keras's optimizers."""

from typing import NamedTuple


class SlotSpec(NamedTuple):
    attribute: str
    """The list that holds it from Keras 2.11 on."""
    legacy_name: str = ""


class SlotGroup(NamedTuple):
    """Slots that are made together, weight by weight."""

    slots: tuple[SlotSpec, ...]
    when: str = ""
    """The argument that asks for them."""


class Algorithm(NamedTuple):
    signature: str
    groups: tuple[SlotGroup, ...]
    hyperparameters: str = ""
    """Those that a legacy optimizer keeps in variables, besides `decay` and `learning_rate`."""


def _group(*slots: str, when: str = "") -> SlotGroup:
    return SlotGroup(tuple(SlotSpec(*slot.split()) for slot in slots), when)


_BETAS = "beta_1 beta_2"
_MOMENTS = _group("_momentums m", "_velocities v")
_ADAM = (_MOMENTS, _group("_velocity_hats vhat", when="amsgrad"))

ALGORITHMS = {
    "SGD": Algorithm(
        "learning_rate momentum", (_group("momentums momentum", when="momentum"),), "momentum"
    ),
    "Adam": Algorithm(f"learning_rate {_BETAS} epsilon amsgrad", _ADAM, _BETAS),
    "AdamW": Algorithm(f"learning_rate weight_decay {_BETAS} epsilon amsgrad", _ADAM),
    "RMSprop": Algorithm(
        "learning_rate rho momentum epsilon centered",
        (
            _group("_velocities rms"),
            _group("_momentums momentum", when="momentum"),
            _group("_average_gradients mg", when="centered"),
        ),
        "momentum rho",
    ),
    "Adagrad": Algorithm("learning_rate", (_group("_accumulators accumulator"),)),
    "Adadelta": Algorithm(
        "learning_rate",
        (_group("_accumulated_grads accum_grad", "_accumulated_delta_vars accum_var"),),
        "rho",
    ),
    "Adamax": Algorithm("learning_rate", (_group("_m m", "_u v"),), _BETAS),
    "Nadam": Algorithm("learning_rate", (_MOMENTS,), f"{_BETAS} momentum_cache"),
    "Ftrl": Algorithm(
        "learning_rate",
        (_group("_accumulators accumulator", "_linears linear"),),
        "beta l1_regularization_strength l2_regularization_strength learning_rate_power",
    ),
    "Lion": Algorithm("learning_rate", (_group("_momentums"),)),
    "Lamb": Algorithm("learning_rate", (_MOMENTS,)),
    "Adafactor": Algorithm("learning_rate", (_group("_r", "_c", "_v"),)),
}

_RECTIFIED = "sma_threshold total_steps warmup_proportion min_lr"
_DECAYED = f"{_BETAS} weight_decay"

ADDONS_ALGORITHMS = {
    "AdamW": Algorithm(f"weight_decay {ALGORITHMS['Adam'].signature}", _ADAM, _DECAYED),
    "SGDW": Algorithm(
        "weight_decay learning_rate momentum", ALGORITHMS["SGD"].groups, "momentum weight_decay"
    ),
    "LazyAdam": ALGORITHMS["Adam"],
    "LAMB": Algorithm(f"learning_rate {_BETAS} epsilon weight_decay", (_MOMENTS,), _DECAYED),
    "RectifiedAdam": Algorithm(
        f"learning_rate {_BETAS} epsilon weight_decay amsgrad {_RECTIFIED}",
        _ADAM,
        f"{_DECAYED} {_RECTIFIED}",
    ),
    "AdaBelief": Algorithm(
        f"learning_rate {_BETAS} epsilon weight_decay amsgrad rectify {_RECTIFIED}",
        _ADAM,
        f"{_DECAYED} {_RECTIFIED}",
    ),
}
ADDONS_WRAPPERS = {
    "MovingAverage": Algorithm("optimizer", (_group("_ average"),)),
    "SWA": Algorithm("optimizer", (_group("_ average"),)),
    "Lookahead": Algorithm("optimizer", (_group("_ slow"),)),
}

AVERAGES = _group("_model_variables_moving_average", when="use_ema")
