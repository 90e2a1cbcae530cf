"""What the restoring code's `load_model` makes of a config that no file holds yet."""

import json
from dataclasses import dataclass
from functools import cached_property

from tflint_ckpt.analysis.outlines import OutlinedSide
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.checkpoints.outlines.release import made_by
from tflint_ckpt.core.events import ConfigRead, Matching, Restore, Save
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.core.run import Run
from tflint_ckpt.frameworks.keras.saving.locked import CONVERTED, LOCKED, Loading
from tflint_ckpt.repair.remap.whole.entries import Json, Untranslatable
from tflint_ckpt.repair.remap.whole.parts import hard_sigmoid


@dataclass(frozen=True)
class ModelLoad:
    runner: Runner
    run: Run
    call: ConfigRead

    @staticmethod
    def of(restored: OutlinedSide) -> "ModelLoad | None":
        """None unless it is a call of Keras 3's `load_model`."""
        run, restore = restored.side.run, restored.side.transfer
        call = restore.rebuilt_from if isinstance(restore, Restore) else None
        if not (restored.builds_model and restored.runner and run and call):
            return None
        load = ModelLoad(restored.runner, run, call)
        return load if load.loading.is_keras_3 else None

    @cached_property
    def loading(self) -> Loading:
        restore = self._given(None)
        return (
            restore.config
            if restore and isinstance(restore.config, Loading)
            else Loading(False, {})
        )

    def outline(self, config: Json) -> Outline:
        """That of the model that it builds."""
        restore = self._given(_for_interpreter(config))
        if restore is None:
            raise Untranslatable("the loading code could not be followed through the model")
        if restore.rejection:
            raise Untranslatable(restore.rejection.message)
        if restore.outline is None:
            gaps = (gap.message for gap in restore.inventory.gaps)
            raise Untranslatable(next(gaps, "it is not known which model the loading code builds"))
        # The config has Keras 2's function written out, so the gates must not make up for it too.
        has_old_slope = json.dumps(hard_sigmoid()) in json.dumps(config)
        return made_by(restore.outline, None) if has_old_slope else restore.outline

    def refuses(self, config: Json) -> bool:
        restore = self._given(_for_interpreter(config))
        return bool(restore and restore.rejection)

    def _given(self, config: Json) -> Restore | None:
        file = Save(
            location=self.call.location,
            path=self.call.path,
            inventory=Inventory(),
            matching=Matching.PATH,
            config={CONVERTED: config},
        )
        run = self.runner.with_locked(self.run, self.call, file)
        return next((each for each in run.restores if each.rebuilt_from == LOCKED), None)


def _for_interpreter(data: Json) -> Json:
    """Without the shapes that only stand in, which Keras ignores and the interpreter believes."""
    if isinstance(data, list):
        return [_for_interpreter(each) for each in data]
    if not isinstance(data, dict):
        return data
    if data.get("shape") == [] and "keras_history" in data:
        return data | {"shape": None, "dtype": None}
    if data == hard_sigmoid():
        return "hard_sigmoid"
    return {key: _for_interpreter(each) for key, each in data.items()}
