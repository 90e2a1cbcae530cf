"""The speed of tflint-ckpt beside that of its peers, and how it grows with a project."""
