"""Keras: `tf.keras`, `tf_keras` and the package `keras`, from its releases 2 and 3.

`keras` and `tf.keras` are Keras 3 where that is installed, as it is from TensorFlow 2.16 on.
`tf_keras` is always Keras 2. Where the project's range of versions spans releases that behave
differently, the runs are interpreted for each.

`TF_USE_LEGACY_KERAS` makes `tf.keras` Keras 2. It may come from the command, a Dockerfile's `ENV`,
`load_dotenv` or `os.environ`. For `import tensorflow.keras`, it counts as it was when TensorFlow
was imported; for the attribute `tf.keras`, as it is at the first use.

On older releases, these are known less well:

- TensorFlow before 2.3: an `.h5` file numbers repeated weight names across the process. The numbers
  listed count within the file; no load goes by them.
- TensorFlow 2.3: a functional model is named `functional_N`. A range that goes beyond 2.3 is
  checked with `model_N` only.
- TensorFlow before 2.5: an `.h5` file also holds the metrics that layers keep in attributes. They
  are not listed, and a load from such a file is unverified.
- TensorFlow before 2.6: the table of a lookup layer leaves a gap.
- TensorFlow before 2.9: a SavedModel may choose another of a variable's paths as its key. No
  restore changes.
"""
