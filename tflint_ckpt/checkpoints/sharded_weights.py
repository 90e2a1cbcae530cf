"""Keras 3's sharded weights: a `.weights.json` that names the `.weights.h5` files beside it."""

import json
import os
from dataclasses import replace

from tflint_ckpt.checkpoints.hdf5 import Structure, read_hdf5, read_structure
from tflint_ckpt.checkpoints.single_file import file_names
from tflint_ckpt.checkpoints.unreadable import Unreadable, corrupt, reading
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.inventory import Inventory

SHARD_MAP = ".weights.json"


def read_sharded_weights(path: str) -> Checkpoint:
    shards = [read_hdf5(shard) for shard in shards_of(path)]
    variables = tuple(variable for shard in shards for variable in shard.inventory.variables)
    return replace(shards[0], path=path, inventory=Inventory(variables))


def read_sharded_structure(checkpoint: Checkpoint) -> Structure:
    shards = [read_structure(replace(checkpoint, path=p)) for p in shards_of(checkpoint.path)]
    # A group that goes on in the next shard has its name only in the first.
    objects = {path: name for shard in reversed(shards) for path, name in shard.objects.items()}
    return shards[0]._replace(objects=objects)


def shards_of(path: str) -> list[str]:
    """Only files of the map's own folder, whatever it names."""
    folder = os.path.dirname(path)
    with reading(path) as file:
        try:
            groups = json.load(file)["weight_map"].values()
            names = {str(n) for each in groups for n in ([each] if isinstance(each, str) else each)}
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            names = set()
        if not names:
            raise corrupt("it has no weight_map that names its shards")
        if missing := names.difference(file_names(folder)):
            raise Unreadable(f"is incomplete: its shard {min(missing)!r} is not beside it")
    return [os.path.join(folder, name) for name in sorted(names)]
