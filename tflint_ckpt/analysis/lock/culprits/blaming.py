"""Giving each break the edits that cause it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tflint_ckpt.analysis.lock.checking import LockCheck
from tflint_ckpt.analysis.lock.culprit import Culprit
from tflint_ckpt.analysis.lock.culprits.hunks import Hunk, Hunks, as_edits, hunks_between
from tflint_ckpt.analysis.lock.culprits.records import Records, changed_arguments
from tflint_ckpt.analysis.lock.culprits.symptoms import Symptoms
from tflint_ckpt.analysis.lock.culprits.tokens import FileVersion
from tflint_ckpt.analysis.lock.culprits.trials import Search, Trials
from tflint_ckpt.analysis.lock.culprits.wording import described
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.text import decode_text
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.revisions import Revision, revision_of_lock
from tflint_ckpt.discovery.sources import is_source
from tflint_ckpt.lock.entries import LOCK_FILE

_LIKELY = 4
"""The weight from which an edit is named although no trial has shown it."""
_LARGEST_FILE = 2**20


def with_culprits(
    runner: Runner, checks: Sequence[LockCheck], verdicts: Sequence[Verdict]
) -> Iterator[LockCheck]:
    trials = Trials(runner, [check.entry for check in checks], verdicts)
    blamer = _Blamer(runner.project, trials, Records(runner.project))
    for check in checks:
        try:
            yield replace(check, culprits=blamer.culprits(check)) if check.fault else check
        except Exception as error:
            handle_bug(error, LOCK_FILE)
            yield check


@dataclass
class _Blamer:
    project: Project
    trials: Trials
    records: Records
    _hunks: dict[tuple[str, str], list[Hunk]] = field(default_factory=dict)
    _named: dict[Hunk, Culprit] = field(default_factory=dict)
    """An edit is named at one place, however many checkpoints it breaks."""

    @cached_property
    def _locked_at(self) -> Revision | None:
        return revision_of_lock(self.project.files, self.project.paths)

    def culprits(self, check: LockCheck) -> tuple[Culprit, ...]:
        assert check.comparison and check.fault
        symptoms = Symptoms(self.project.sources, check.comparison, check.fault)
        revision = self.project.revision if check.entry.revision else self._locked_at
        found = self._in_diff(check, symptoms, revision) if revision else ()
        return found or self.records.culprits(symptoms)

    def _in_diff(
        self, check: LockCheck, symptoms: Symptoms, revision: Revision
    ) -> tuple[Culprit, ...]:
        paths = sorted(symptoms.comparison.run.inputs.intersection(revision.changed))
        hunks = [hunk for path in paths for hunk in self._hunks_in(path, revision)]
        edits = symptoms.ranked(as_edits(hunks))
        edits.sort(key=lambda edit: self._named.keys().isdisjoint(edit))
        if not edits:
            return ()
        search = Search(self.trials, check)
        # A definition that is gone has no run to repeat.
        if check.load or symptoms.comparison.run.transfers:
            search.run(edits, explain_it=_explain_it(hunks, symptoms, revision))
        if search.is_refuted:
            return ()
        breaking = search.breaking
        # Where the trials ran out, an edit answers only for what it was seen to break.
        if len(breaking) > 1 or (breaking and not search.is_complete):
            shares = (self._with_share(edit, search.alone[edit], symptoms) for edit in breaking)
            return (*shares, *_unexplained(search, symptoms))
        if breaking or (search.is_complete and search.has_held):
            # Of edits that run only together, the one that spells a changed size tells most.
            return (self._name(max(breaking or search.needed, key=symptoms.has_size), symptoms),)
        weights = {e: symptoms.weight(e[0]) + _LIKELY * (e[0] in self._named) for e in edits}
        likeliest = max(search.needed or edits, key=weights.__getitem__)
        if weights[likeliest] < _LIKELY and not search.needed:
            return ()
        return (replace(self._name(likeliest, symptoms), is_shown=False),)

    def _with_share(self, edit: Hunks, alone: LockCheck, today: Symptoms) -> Culprit:
        """The lines of a trial are not today's, so only its keys and shapes are taken."""
        assert alone.comparison and alone.fault
        keys = (variable.key for variable in alone.fault.variables)
        first = next(filter(None, map(today.difference.wanted.by_key.get, keys)), None)
        fault = replace(
            alone.fault,
            proved=alone.fault.proved and today.fault.proved,
            location=(first and first.location) or today.fault.location,
            diagnosis=replace(alone.fault.diagnosis, related=()),
        )
        comparison = replace(alone.comparison, run=today.comparison.run)
        culprit = self._name(edit, Symptoms(self.project.sources, comparison, fault))
        return replace(culprit, share=(fault, comparison.strictly))

    def _name(self, edit: Hunks, symptoms: Symptoms) -> Culprit:
        earlier = next(filter(None, map(self._named.get, edit)), None)
        culprit = earlier or described(edit, symptoms)
        self._named |= dict.fromkeys(edit, culprit)
        return culprit

    def _hunks_in(self, path: str, revision: Revision) -> list[Hunk]:
        """None in a new file, which a run reaches only through an edit of an old one."""
        if (key := (revision.commit, path)) not in self._hunks:
            old_path = next((old for old, new in revision.moved.items() if new == path), path)
            old, new = revision.changed.get(old_path), self.project.files.read(path)
            self._hunks[key] = []
            if old is not None and new is not None and (is_source(path) or _is_text(old + new)):
                self._hunks[key] += hunks_between(FileVersion(path, old), FileVersion(path, new))
        return self._hunks[key]


def _unexplained(search: Search, symptoms: Symptoms) -> Iterator[Culprit]:
    """The part of a break whose edit the trials did not reach."""
    faults = (search.alone[edit].fault for edit in search.breaking)
    explained = {variable.key for fault in faults if fault for variable in fault.variables}
    places = (each.location for each in symptoms.fault.variables if each.key not in explained)
    if not search.is_complete and (place := next(filter(None, places), None)):
        yield Culprit(location=place, change="a further edit has changed the model here")


def _is_text(data: bytes) -> bool:
    return len(data) <= _LARGEST_FILE and "\0" not in decode_text(data)


def _explain_it(hunks: Sequence[Hunk], symptoms: Symptoms, revision: Revision) -> bool:
    """Whether nothing else can be the cause. A lock may not have been committed with its code."""
    comparison = symptoms.comparison
    if not comparison.entry.revision or any(changed_arguments(symptoms)):
        return False
    others = revision.changed.keys() - {hunk.file.path for hunk in hunks}
    if not comparison.strictly.fails:
        return not others
    unread = others - comparison.run.inputs
    return all(path in unread and is_source(path) and revision.changed[path] for path in others)
