"""Record what real Keras makes of the expressions in `expressions/keras.txt`.

    python -m recordings.record_layers

Run it from `tests/`, with TensorFlow 2.15 and with the newest release. An expression that a
release refuses is left out of its recording.
"""

import json

from recordings.record_expressions import FOLDER, expressions


def describe(value):
    if isinstance(value, (int, str)):
        return value
    facts = {"shape": list(value.shape)}
    if hasattr(value, "trainable"):
        name = getattr(value, "path", value.name).removesuffix(":0")
        facts.update(name=name, dtype=getattr(value.dtype, "name", value.dtype))
    return facts


def main():
    import tensorflow as tf

    preamble, lines = expressions("keras")
    names, rows = {}, []
    exec(preamble, names)
    for line in lines:
        tf.keras.backend.clear_session()
        try:
            facts = [describe(value) for value in tf.nest.flatten(eval(line, names))]
        except (AttributeError, TypeError, ValueError) as error:
            print(f"left out: {line}: {type(error).__name__}")
        else:
            rows.append(f" {json.dumps(line)}:\n  {json.dumps(facts)}")
    version = "2.15" if tf.__version__.startswith("2.15.") else "newest"
    text = "{\n" + ",\n".join(rows) + "\n}\n"
    (FOLDER / f"keras.{version}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
