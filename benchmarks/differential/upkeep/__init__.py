"""Whether `lock`, `--fix` and `remap` keep their promises in real TensorFlow.

`lock` locks a saving script, and applies one mutation to it. TensorFlow then runs the mutated
script with a restore of the old checkpoint in the place of its save. A program that left weights
out even before the edit is replaced. In graph mode, a swap is told by the text of the lines that
make each weight.

`fix` saves each variable with a value of its own, applies `--fix`, restores, and compares the
values. `unsafe-fixes` does so with `--unsafe-fixes`, and runs `remap` with the key map in between.
A second fix must change nothing. Both need TensorFlow 1.15, and replace a program in which nothing
changed.

Each exits with 1 on a wrong outcome, and leaves that project in `--keep`.
"""
