"""Copying, moving and deleting files, by which a checkpoint may turn up or be lost."""

from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

models = Models()


@models.function(
    *(f"shutil.{name}" for name in ("copy", "copy2", "copyfile", "copytree")),
    "os.link",
    "os.symlink",
    ignores="*args **kwargs",
)
def copy(rt: Runtime, src: Value, dst: Value) -> Value:
    disk.change(rt, source=src, written=dst)
    return dst


@models.function("shutil.move", "os.rename", "os.renames", "os.replace", ignores="*args **kwargs")
def move(rt: Runtime, src: Value, dst: Value) -> Value:
    disk.change(rt, source=src, removed=src, written=dst)
    return dst


@models.function("shutil.rmtree", "os.remove", "os.unlink", ignores="*args **kwargs")
def remove(rt: Runtime, path: Value) -> None:
    disk.change(rt, removed=path)
