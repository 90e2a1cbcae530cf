"""The names that mark a project's root."""

SETTINGS_FILES = ("tflint-ckpt.toml", "pyproject.toml")
REPOSITORY = ".git"
