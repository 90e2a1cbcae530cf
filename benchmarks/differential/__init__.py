"""Generated programs, on which the static model is compared with real TensorFlow.

A program is a script that saves and a twin that restores. The twin replays the generator's random
decisions with at most one of them changed. Both are named runs, and the settings state the version.
A program that raises anywhere but in its restore is invalid, and is replaced.

On 1.15 they mix scopes, reuse, templates, `tf.layers`, slim, Keras layers, flags, optimizers,
moving averages and `var_list`, under a Saver. On later versions they are `tf.Module` trees and
Sequential, functional and subclassed models, with nested, shared, frozen and custom layers, in each
of the formats, with assertions, deferred restores, `by_name`, `skip_mismatch` and `load_model`.

With `--unknowns`, sizes, layers and counts come from the data files and packages of `unseen/`,
which exist where TensorFlow runs and which the analysis cannot read. Both scripts get the same, so
what a verdict assumes holds. A third of those twins are equal. An unequal pair may be unverified
whether or not it restores.

TensorFlow or h5py lists the written file, and the analysis never sees it. In eager programs each
weight gets a value of its own just before the save, so the twin's values show which were left or
swapped. A swap counts only between layers that the source tells apart, by a variable, an attribute,
a dict key or `name=`. A frozen variable of a `tf.Module` that the file lacks counts as a constant.

    The twin                 Wrong                      Weak
    restored rightly         an error                   a warning, or unverified
    raised                   verified                   less than an error
    went wrong in silence    verified with no warning   unverified with no warning

A key listed as certain and not saved, a saved key left out with no gap, and a wrong dimension or
dtype are wrong too. The command exits with 1 on any wrong claim, or when under 98% of the saved
shapes are fully known.

`--keep` receives the figures, a project for each disagreement, and TensorFlow's `answers/`, so that
a second run only repeats the analysis. Delete those after changing `worker.py` or `unseen/`.
"""
