"""A private view of the file system, in which a program's writes go to a scratch layer.

`client.py` is the linter's side. It starts `keeper.py` once, which builds the view and removes it
in the end, and `enter.py` for each program. Those two run in processes of their own, with only
the standard library.

The changes go to a folder in `TMPDIR`, or to memory if that file system cannot hold an overlay.
They are removed when tflint-ckpt ends or is killed, downloads included. Data that the program only
reads is not copied. Unless you are root, renaming a folder copies it, and works through `os`,
`pathlib`, `shutil`, `tf.io.gfile` and `mv`. In a child process, a bare `rename` of a real folder,
as by `os.rename`, fails with `Invalid cross-device link`.

A connection to the Unix socket file of a process outside the view is refused, since that process
could write real files for the program.

What the view cannot make writable gives the program an error, such as `Read-only file system`:

- A file system that overlayfs does not support, such as FAT.
- Large files that are mounted singly or, unless you are root, lie in a folder with a mount beneath
  it.
- Unless you are root, files of another owner or group that are large, or lie far from the project
  and your home folder.
"""
