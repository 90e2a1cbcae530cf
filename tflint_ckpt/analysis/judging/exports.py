"""Holding the uses of a loaded SavedModel against the save that it comes from."""

from dataclasses import replace

from tflint_ckpt.analysis.pairing import CheckpointSource
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.exports import Offer
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import display
from tflint_ckpt.frameworks.objects.offers import on_disk
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.matching.demands import Answer, Support, answers
from tflint_ckpt.restore.timeline import after_catching
from tflint_ckpt.restore.wording import some

LIKE_TRACED = "its functions get inputs of the shapes and dtypes that were exported"


def against_export(restore: Restore, run: Run, source: CheckpointSource) -> Verdict:
    verdict, save = Verdict(run, restore, source), source.save
    related = (Related(save.location, "saved here"),) if save else ()
    if source.file and source.file.format is Format.SAVED_MODEL:
        offer: Offer | None = on_disk(source.file.signatures)
    else:
        offer = save.offer if save else None
    if offer is None:
        if after_catching(restore, run) or (save and save.inventory.gaps):
            gap = Gap(restore.location, f"it is not known that {source.label} is a SavedModel")
            return replace(verdict, gaps=(gap,))
        diagnosis = Diagnosis(
            Cause.FORMAT,
            "what is saved there is a checkpoint or a Keras file",
            "write it with tf.saved_model.save or export(), or use the loader of its format",
            related,
        )
        message = f"there is no SavedModel at {display(restore.path)}"
        fault = Fault(FaultKind.REFUSED, restore.location, message, diagnosis, proved=True)
        return replace(verdict, fault=fault)
    found = list(answers(offer, restore.demands or ()))
    failing = [each for each in found if each.fit is Support.FAILS]
    if sure := next((each for each in failing if each.demand.is_sure), None):
        return replace(verdict, fault=_fault(sure, related))
    gaps = [Gap(e.demand.location, f"{e.message}, if it gets this far") for e in failing]
    gaps += (Gap(e.demand.location, e.message) for e in found if e.fit is Support.UNKNOWN)
    gaps += filter(None, [run.stopped or run.cutoff])
    if not found:
        gaps.append(Gap(restore.location, "it is not known how the loaded object is used"))
    is_assumed = any(each.fit is Support.ASSUMED for each in found)
    return replace(verdict, gaps=tuple(dict.fromkeys(gaps)), assumes=(LIKE_TRACED,) * is_assumed)


def _fault(answer: Answer, related: tuple[Related, ...]) -> Fault:
    reason = "a SavedModel keeps variables, traced functions and signatures, and no Keras model"
    remedy = f"use {some(answer.present)}" if answer.present else "use one of its `signatures`"
    if answer.is_about_arguments:
        reason = f"it was exported for other inputs: {some(answer.present)}"
        remedy = "pass tensors of the names, shapes and dtypes that were exported"
    diagnosis = Diagnosis(Cause.CONFIG, reason, remedy, related)
    return Fault(FaultKind.REFUSED, answer.demand.location, answer.message, diagnosis, proved=True)
