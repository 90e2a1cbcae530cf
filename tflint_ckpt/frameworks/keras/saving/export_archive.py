"""`ExportArchive`, which writes a SavedModel of the endpoints that the program gives it."""

from functools import partial

from tflint_ckpt.core.exports import Offer, Reaching
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.objects import offers
from tflint_ckpt.frameworks.objects.functions import TracedFunction, trace_each
from tflint_ckpt.frameworks.objects.graph import Trackable
from tflint_ckpt.frameworks.objects.transfer import save_object
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Unknown, Value, is_none

models = Models()

_LISTS = ("variables", "trainable_variables", "non_trainable_variables")


@models.cls("keras.export.ExportArchive", "tf.keras.export.ExportArchive")
class ExportArchive(Native):
    types = ("keras.export.ExportArchive",)

    @method("__init__")
    def begin(self, rt: Runtime) -> None:
        self._root, self._endpoints = Trackable(), Trackable()
        self._root.attributes["variables"] = List()

    @method()
    def track(self, rt: Runtime, resource: Value) -> None:
        layer = resource.unwrap()
        weights = List(layer.all_weights(rt)) if isinstance(layer, KerasLayer) else Unknown()
        rt.invoke(rt.getattr(self._root, "variables"), "extend", weights)

    @method()
    def add_endpoint(
        self, rt: Runtime, name: Value, fn: Value, input_signature: Value = NONE
    ) -> Value:
        endpoint = fn if is_none(input_signature) else TracedFunction(fn, input_signature)
        self._endpoints.set_attribute(rt, name.text(rt), endpoint)
        return endpoint

    @method(ignores="options verbose")
    def write_out(self, rt: Runtime, filepath: Value) -> None:
        trace_each(rt, (each for _, each, _ in self._endpoints.attributes.listing()))
        save_object(rt, self._root, filepath, offer=partial(self._offer, rt))

    def _offer(self, rt: Runtime) -> Offer:
        """Each endpoint is an attribute and a signature, and the first is also the default."""
        listed = list(self._endpoints.attributes.listing())
        sure = {key.text(rt): each for key, each, is_sure in listed if is_sure}
        signatures = {name: offers.signature_of(rt, each) for name, each in sure.items()}
        is_whole = len(sure) == len(listed) and HOLE not in "".join(sure)
        if is_whole and signatures:
            signatures.setdefault(offers.DEFAULT, next(iter(signatures.values())))
        parts = offers.attributes(**dict.fromkeys(_LISTS, offers.DATA))
        parts |= offers.attributes(**{n: offers.offer_of(rt, each) for n, each in sure.items()})
        root = Offer(parts, closed=frozenset({Reaching.CALL} if is_whole else ()))
        return offers.with_signatures(root, offers.table(signatures, is_whole=is_whole))
