"""What a Keras 2 model was compiled with, in the form of Keras 3."""

from tflint_ckpt.frameworks.base.surface.table import Release, parameters
from tflint_ckpt.repair.remap.whole import parts
from tflint_ckpt.repair.remap.whole.entries import (
    ConfigReader,
    Json,
    Untranslatable,
    bare,
    is_entry,
    library_entry,
    saved_name,
)

_WITHOUT_EFFECT = ("jit_compile", "is_legacy_optimizer", "name")
_CHOSEN_BY_LOSS = ("accuracy", "acc", "crossentropy", "ce")


def compile_config(reader: ConfigReader, old: Json) -> Json:
    new = {
        "optimizer": _optimizer(reader, old.get("optimizer") or old.get("optimizer_config")),
        "loss": _scores(reader, "losses", old.get("loss")),
        "loss_weights": old.get("loss_weights"),
    }
    for key in ("metrics", "weighted_metrics"):
        found = _scores(reader, "metrics", old.get(key))
        # Once trained, a model lists them by output.
        is_of_one = isinstance(found, list) and len(found) == 1 and isinstance(found[0], list)
        new[key] = (found[0] if is_of_one else found) or None
    return new


def _scores(reader: ConfigReader, family: str, data: Json) -> Json:
    if isinstance(data, list):
        return [_scores(reader, family, each) for each in data]
    if isinstance(data, dict) and not is_entry(data):
        return {key: _scores(reader, family, each) for key, each in data.items()}
    if not is_entry(data) or not isinstance(config := data["config"], dict):
        return parts.part(reader, family, data)
    if data["class_name"] == "MeanMetricWrapper":
        is_chosen = config["name"] in _CHOSEN_BY_LOSS
        return config["name"] if is_chosen else parts.part(reader, family, config["fn"])
    # Keras 2 lists the function behind one of its own classes.
    config = {key: each for key, each in config.items() if key != "fn"}
    if config.get("reduction") == "auto":
        config["reduction"] = "sum_over_batch_size"
    return parts.part(reader, family, data | {"config": config})


def _optimizer(reader: ConfigReader, entry: Json) -> Json:
    if isinstance(entry, str):
        return _by_name(entry)
    if not is_entry(entry):
        raise Untranslatable("the file lacks its optimizer")
    name = saved_name(entry).removeprefix("Custom>")
    signature = parameters(f"keras.optimizers.{name}").get(Release.NEWEST)
    if signature is None or parts.is_supplied(reader, entry):
        raise Untranslatable(f"the optimizer `{bare(name)}` is not Keras 3's")
    config = {key: each for key, each in entry["config"].items() if key not in _WITHOUT_EFFECT}
    rate = config.pop("lr", None) or config["learning_rate"]
    if is_entry(rate):
        rate = parts.part(reader, "optimizers.schedules", rate)
    if decay := config.pop("decay", 0):
        if is_entry(rate):
            raise Untranslatable("the optimizer has both a schedule and a `decay`")
        settings = {"initial_learning_rate": rate, "decay_steps": 1, "decay_rate": decay}
        rate = library_entry("keras.optimizers.schedules", "InverseTimeDecay", settings)
    kept = parts.arguments(f"keras.optimizers.{name}", config | {"learning_rate": rate})
    return library_entry("keras.optimizers", name, kept)


def _by_name(word: str) -> Json:
    name = {"sgd": "SGD", "rmsprop": "RMSprop", "adamw": "AdamW"}.get(word.lower(), word.title())
    if (old := parameters(f"keras.optimizers.{name}").get(Release.TF_2)) is None:
        raise Untranslatable(f"the optimizer `{word}` is not Keras 3's")
    return library_entry("keras.optimizers", name, {"learning_rate": old.defaults["learning_rate"]})
