"""Copying, moving and deleting files, by which a checkpoint may turn up or be lost."""

import posixpath

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value, string

models = Models()


def _target(rt: Runtime, src: Value, dst: Value) -> Value:
    """Given a folder, some functions put the file inside it."""
    text, path = dst.text(rt), disk.resolve(rt, dst)
    is_made = path in rt.state(disk.Folders) or (HOLE not in path and rt.files.is_dir(path))
    if not is_made and not text.endswith("/"):
        return dst
    return string(posixpath.join(text, posixpath.basename(disk.resolve(rt, src))), dst.origins)


@models.function("shutil.copy", "shutil.copy2", ignores="*args **kwargs")
def copy_into(rt: Runtime, src: Value, dst: Value) -> Value:
    return copy(rt, src, _target(rt, src, dst))


@models.function("shutil.move", ignores="*args **kwargs")
def move_into(rt: Runtime, src: Value, dst: Value) -> Value:
    return move(rt, src, _target(rt, src, dst))


@models.function(
    "shutil.copyfile", "shutil.copytree", "os.link", "os.symlink", ignores="*args **kwargs"
)
def copy(rt: Runtime, src: Value, dst: Value) -> Value:
    disk.change(rt, source=src, written=dst)
    return dst


@models.function("os.rename", "os.renames", "os.replace", ignores="*args **kwargs")
def move(rt: Runtime, src: Value, dst: Value) -> Value:
    disk.change(rt, source=src, removed=src, written=dst)
    return dst


@models.function("shutil.rmtree", "os.remove", "os.unlink", ignores="*args **kwargs")
def remove(rt: Runtime, path: Value) -> None:
    disk.change(rt, removed=path)
