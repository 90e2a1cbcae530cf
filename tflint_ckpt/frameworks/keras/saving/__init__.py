"""Keras's own saving and loading.

A whole Keras model whose graph is not known is stored as the list of layers that it may have
(`keras/saving/contents.py`), and `load_model` checks only that each comes back as it was. A config
in a file of its own also carries its model's inventory, which stands in for that of the rebuilt
model (`keras/saving/architecture.py`).

The file carries its own architecture, so the sizes, and the number and order of the layers, need
not be known. Each layer that the model may have must then come back as it was, and yours must be
the same class on both sides. The loaded model itself stays unknown.

The same holds for a config in a file of its own: `to_json` with `model_from_json`, or `get_config`
and `json.dump` with `Model.from_config`. The model then takes the `.h5` weights of the model that
wrote the config, if one run wrote both files. From TensorFlow 2.13 on, `model_from_json` refuses a
lambda, and in Keras 3 also the JSON of Keras 2.

A layer of yours whose base class is not modelled is assumed to come back, and the verdict says so.
Its `__init__` must keep each argument in an attribute, which its `get_config` must give under that
name. A layer of another package is assumed likewise, where the custom objects have its class, as in
`{"KerasLayer": hub.KerasLayer}`, or that package's own table.

A whole model from another library, such as `segmentation_models.Unet(...)`, fits `load_weights`
where both sides make it with the same arguments and change it in the same way.

A save is refused when a `get_config` raises, or when a schedule, a regularizer or a plain object in
the config has none. So is a layer whose `get_config` reads an attribute that was never set, or in
Keras 2 returns a variable, and an `.h5` file for a layer with two weights of one name. Keras 3
refuses the arguments `options`, `signatures` and `save_traces`, and the `period` of a
`ModelCheckpoint`. Also reported: a `set_weights` with the wrong number or shapes of arrays.
"""
