"""The weights of a whole model, layer by layer. The config gives both sides the same names."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from tflint_ckpt.checkpoints.vocabularies import saved_vocabulary
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.repair.remap.holdings import holdings_of, variables_of
from tflint_ckpt.repair.remap.layouts import names
from tflint_ckpt.repair.remap.plan import Copy, LayerPair, Plan
from tflint_ckpt.repair.remap.whole.entries import Untranslatable, entries_in, is_custom
from tflint_ckpt.repair.remap.whole.filing import Leaf, Nameless, below, holders, holds
from tflint_ckpt.repair.remap.whole.library_weights import library_copies

_LOOKUPS = ("TextVectorization", "StringLookup", "IntegerLookup")
_MAY_LACK_WEIGHTS = ("", "Attention", "AdditiveAttention", "Normalization", "LayerNormalization")
_EVIDENCE = "the same layer of the config"


@dataclass
class WeightFiler:
    checkpoint: Checkpoint
    old: Outline
    documents: Mapping[str, bytes]
    is_of_keras_3: bool
    rebuilt: Callable[[], Outline]
    """The model that the loading code builds. Only custom layers need it."""
    plan_inside: Callable[[Outline, Outline], Plan]
    assets: dict[str, bytes] = field(default_factory=dict)

    def plan(self, leaf: Leaf) -> Plan:
        old = self._saved(leaf)
        if has_custom_layer(leaf):
            return self._of_custom(old, leaf)
        if old and (self.is_of_keras_3 or leaf.entry["class_name"] in _LOOKUPS):
            made = self._as_filed(old, leaf)
        elif old and learned(old):
            made = list(library_copies(old, leaf))
        elif _needs_weights(leaf):
            raise Untranslatable("its weights were not found in the file")
        else:
            made = []
        if not (old and made):
            return Plan(())
        conversions = tuple(dict.fromkeys(each.conversion for each in made if each.conversion))
        return Plan(tuple(made), pairs=(LayerPair(old.place, leaf.place, _EVIDENCE, conversions),))

    def _saved(self, leaf: Leaf) -> Outline | None:
        """A layer that several models share is stored under the first of them."""
        found = leaf.within(self.old)
        if found is None or holds(found) or self.checkpoint.format is Format.KERAS_H5:
            return found
        same = (e for e in self.old.walk() if (e.name, e.kind) == (found.name, found.kind))
        filled = list(filter(holds, same))
        return filled[0] if len(filled) == 1 and not self.is_of_keras_3 else found

    def _of_custom(self, old: Outline | None, leaf: Leaf) -> Plan:
        # A class that drops its name from the config gets another one as it is rebuilt.
        placed = (each for each in self.rebuilt().walk() if each.place.rstrip("/") == leaf.place)
        if (new := next(placed, None) or leaf.within(self.rebuilt())) is None:
            raise Untranslatable("it is not known which weights it has in the loading code")
        if gap := next((gap for each in new.walk() for gap in each.gaps), None):
            raise Untranslatable(gap.message)
        if any(each.kind in _LOOKUPS for each in new.walk()):
            raise Untranslatable("the vocabulary of a lookup layer inside it is not carried over")
        if not (learned(new) or (old and learned(old))):
            return Plan(())
        if old is None and isinstance(leaf.names[-1], Nameless):
            raise Untranslatable(
                "its config has no name, so its weights cannot be told from others"
            )
        old = old or Outline()
        old = replace(old, kind=new.kind, is_custom=new.is_custom)
        plan = self.plan_inside(holdings_of(old).model, holdings_of(new).model)
        made = (replace(each, key=_moved(each.key, new.place, leaf.place)) for each in plan.asked)
        return replace(plan, asked=tuple(made))

    def _as_filed(self, old: Outline, leaf: Leaf) -> list[Copy]:
        """All that an archive has below the layer's path moves with it."""
        if self.checkpoint.format is not Format.KERAS_ARCHIVE:
            self._add_vocabulary(old, leaf)
            return []
        folder = f"assets/{old.place}/"
        for name, data in self.documents.items():
            if name.startswith(folder):
                self.assets[f"assets/{leaf.place}/{name.removeprefix(folder)}"] = data
        return [Copy(_moved(v.key, old.place, leaf.place), v.dtype, (v,)) for v in learned(old)]

    def _add_vocabulary(self, old: Outline, leaf: Leaf) -> None:
        config = leaf.entry["config"]
        if config.get("vocabulary") is None and self.checkpoint.format is Format.SAVED_MODEL:
            folder = self.checkpoint.path.removesuffix("variables/variables")
            is_inverted = bool(config.get("invert"))
            config["vocabulary"] = saved_vocabulary(folder, old.place, is_inverted=is_inverted)
        if not config.get("vocabulary"):
            raise Untranslatable("its vocabulary was not found in the file")


def has_custom_layer(leaf: Leaf) -> bool:
    layers = (each for each in entries_in(leaf.entry) if isinstance(each["config"], dict))
    return any(is_custom(e) and (e is leaf.entry or "trainable" in e["config"]) for e in layers)


def learned(node: Outline) -> list[Variable]:
    found = variables_of(holdings_of(node).model)
    return [each for each in found if each.role is not Role.VOCABULARY]


def _needs_weights(leaf: Leaf) -> bool:
    kinds: Iterator[str] = (kind for _, kind, _ in holders(leaf.entry, leaf.place))
    return any(names.family_of(kind) not in _MAY_LACK_WEIGHTS for kind in kinds)


def _moved(key: str, old: str, new: str) -> str:
    return below(new, key.removeprefix(old).lstrip("/"))
