"""Holding today's code against the lock.

The lock starts from the runs of a check. `analysis/lock/survey.py` reads each script that may save
further, on a budget of its own. A check repeats that only for an entry that its own runs do not
give.

An entry holds what a Keras config needs of the program (`keras/saving/contract.py`).
`analysis/lock/readers.py` interprets each reader again with that in place of its file, up to the
load.

New optimizer state, steps, rates and metrics pass when the project's restores are seen not to ask
for it. A swap is told by the variables' own names, the Python names that they are bound to, and the
text of their calls, so one between two identical lines is missed. For locked variables, CKP101 to
CKP104 are only info.

`load_model`, `model_from_json` of a saved config, `import_meta_graph` and `tf.saved_model.load`
rebuild the model. For Keras's two, each reader is followed with the old config, so a custom layer
that makes other weights from it is an error. Where the project has no reader of a whole model, a
break is a warning. So is one of the config of a public class that has `get_config` or is
registered.

After `lock --trace`, a check uses the traced variables wherever it can tell today's, and `check
--trace` compares them all. A plain `lock` keeps them until the save changes, and then says so.

`lock` also records the models that another value of a flag selects, and what a restore asks for if
no run saves that model. In a large project it names the scripts that its budget leaves out. The
budget never costs you an existing entry.
"""
