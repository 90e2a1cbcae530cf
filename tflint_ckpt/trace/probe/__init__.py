"""The part of a trace that runs inside the user's Python.

It uses only the standard library, and runs on Python 2.7 and 3.5 onward. Each module that patches
a library has an `install(recorder)`, and is listed in `program.py`.
"""
