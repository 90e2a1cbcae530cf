"""A file of weights holds no vocabulary, so the code must have the one that they expect."""

from collections.abc import Iterator

from tflint_ckpt.core.outline import Outline

_LOOKUPS = ("StringLookup", "IntegerLookup", "TextVectorization")


def changed_vocabularies(old: Outline, new: Outline) -> Iterator[str]:
    """A line for each that the saved model's config lists, and no lookup of the new one has."""
    wanted = [_tokens(layer) for layer in new.walk() if layer.kind in _LOOKUPS]
    if not wanted or not all(wanted):
        return
    for layer in old.walk():
        saved = _tokens(layer) if layer.kind in _LOOKUPS else []
        # Either list may start with the mask and the token for what is not in it.
        if saved and not any(saved[-len(each) :] == each[-len(saved) :] for each in wanted):
            yield (
                f"no lookup layer has the vocabulary of the saved {layer.name or layer.place}, so "
                "tokens would get other weights; pass the old one as `vocabulary=`"
            )


def _tokens(layer: Outline) -> list[object]:
    """Empty if they are not known."""
    tokens = layer.config.get("vocabulary")
    return list(tokens) if isinstance(tokens, list | tuple) else []
