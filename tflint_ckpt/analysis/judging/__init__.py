"""Reaching a verdict on each restore of a run.

A program's own reads of a checkpoint, its state file, its `.meta` graph, or settings that training
stored as JSON, YAML or TOML are answered from the file, or else from the run that writes it. A size
that training takes from its data, such as `len(vocab)`, is the same for a script that reads back
the number, the vocabulary or its holder from a pickle or JSON. That ends once either side changes
the value, or if training also reads the file.

A failure is also only a warning when:

- it comes from a flag, and only one of the two commands is documented;
- it is against a file, and rests on a flag that a discovered run merely assumed;
- it fits only a save that its own run makes afterwards, and cannot start without the file;
- it needs a second pass through a loop of unknown length;
- the program catches the error and goes on. If it goes on to train or to another restore, nothing
  is reported.
"""
