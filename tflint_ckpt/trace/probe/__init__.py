"""The part of a trace that runs inside the user's Python.

It uses only the standard library, and runs on Python 2.7 and 3.5 onward. Each module that patches
a library has an `install(recorder)`, and is listed in `program.py`.

What becomes of a program that:

- Saves: the variables are recorded, and the files are written in the view.
- Restores or warm-starts: the variables are recorded, and get their initial values.
- Looks for a checkpoint with `latest_checkpoint`, `get_checkpoint_state` or `checkpoint_exists`: it
  finds one, if the source shows a restore from there.
- Lists a checkpoint, or imports its graph: it sees what an earlier traced run saved, else the file.
- Trains with an Estimator, a monitored session, a Supervisor or slim: the loop ends after one step.
- Calls a Keras model's `fit`: it ends after one batch, and its checkpoint callbacks fire.
- Trains in its own loop: it is stopped after 200 steps or 2 seconds.
- Calls `load_model`: it reads the file, which an earlier traced save may have written. It stops
  there if the file is absent, or that save was left unwritten.
- Uses a GPU: it finds none.
- Reads standard input: the input is empty.

The program is stopped as soon as all the saves and restores in its source are known, which is often
before the first training step. A save that would come hours later is reported at its line, with the
variables of the real Saver. Where the source shows no save at all, a Saver that is still unused
when training stops is reported as one, at the line that made it.
"""
