"""A private view of the file system, in which a program's writes go to a scratch layer.

`client.py` is the linter's side. It starts `keeper.py` once, which builds the view and removes it
in the end, and `enter.py` for each program. Those two run in processes of their own, with only
the standard library.
"""
