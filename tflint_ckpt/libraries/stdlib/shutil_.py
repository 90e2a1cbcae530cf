"""Copying and moving files, by which a checkpoint may turn up where no save writes it."""

from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

models = Models()


@models.function(
    *(f"shutil.{name}" for name in ("copy", "copy2", "copyfile", "copytree", "move")),
    *(f"os.{name}" for name in ("link", "rename", "renames", "replace", "symlink")),
    ignores="*args **kwargs",
)
def copy(rt: Runtime, src: Value, dst: Value) -> Value:
    rt.disk.copies.add(disk.resolve(rt, dst))
    rt.may_raise()
    return dst
