"""Whether `lock`, `--fix` and `remap` keep their promises in real TensorFlow."""
