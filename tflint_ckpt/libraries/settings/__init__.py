"""Flags, config files and config classes: where a program's settings come from.

The real argparse, optparse, click and configparser parse settings (`readers.py`). OmegaConf's
containers resolve an interpolation on each read (`omegaconf_nodes.py`).

Your own actions, type functions and callbacks are followed, as are `@file` and `--flagfile`. YAML
is read as the loader that you name reads it. If you use a parser in a way that is not followed,
such as through a private member, its settings are unknown. So are the arguments that Sacred fills
in, but they count as equal in two runs that get the same config functions.

gin's files and bindings are read, with includes, macros, constants and `@references` to your own
configurables. Scopes, dynamic registration and a missing file give unknown arguments, which count
as equal under the same bindings. A field of pydantic-settings comes from the run's environment or
its default. One that a `.env` file sets is unknown, since that file holds secrets.

Under `@hydra.main`, each entry and each group counts as a flag that is defined at its line of YAML:
`--run 'train.py model=big model.units=8'`. An entry is unknown if it is `???` or uses another
resolver. The whole config is unknown with `--multirun`, a structured config, another search path,
or an interpolation in a defaults list. Where Hydra changes to a dated output folder, each run has
its own, so a restore from there is checked only against an earlier save of the same run.
"""
