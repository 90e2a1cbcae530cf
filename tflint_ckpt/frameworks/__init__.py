"""Models of TensorFlow and its libraries: naming, shapes, saving and restoring.

Every spelling of TensorFlow's root resolves to `tf`, so a model is registered once.
"""


def _files(package: str, names: str) -> tuple[str, ...]:
    return tuple(f"{__name__}.{package}.{name}" for name in names.split())


_KERAS = (
    *_files("keras", "ops data applications.functions layers recurrent attention vocabularies"),
    *_files("keras", "models inputs sequential variables policies cloning training optimizers"),
    *_files("keras", "schedules metrics callbacks trackable backend"),
    *_files("keras.saving", "weights whole_model exported architecture custom_objects callbacks"),
    *_files("keras.saving", "export_archive"),
    "tflint_ckpt.libraries.unit_tests",
)

INDEX: dict[str, tuple[str, ...]] = {
    "tensorflow": _files("base", "aliases"),
    "keras": _KERAS,
    "tf_keras": _KERAS,
    "tensorflow_addons": _files("keras", "addons"),
    "keras_contrib": _files("keras", "contrib"),
    "tf_slim": _files("slim", "namespace"),
    "tf": (
        *_files("base", "aliases unmodelled dtypes nest tensor_shapes graph collections scopes"),
        *_files("base", "variables gradients eager"),
        *_files("ops", "arithmetic control data images initializers inputs layout losses"),
        *_files("ops", "monitoring nn sources lookups signals tensor_arrays distributions"),
        *_files("v1", "hparams get_variable session optimizers loss_scaling averages readers"),
        *_files("v1", "saver warm_start exports managed_sessions estimator mnist layers"),
        *_files("v1.rnn", "cells loops seq2seq attention crf legacy projections wrappers fused"),
        *_files("v1.rnn", "convolutional cudnn"),
        *_files("objects", "module checkpoint functions saved_model"),
        *_files("slim", "training arg_scope variables outputs layers repetition losses namespace"),
        *_files("slim.nets", "inception resnet sequential"),
        *_KERAS,
    ),
}
"""For each top-level package, the files whose `models` cover it. A later one overrides."""
