"""The names to give to calls that leave theirs to TensorFlow. None of them is verified yet."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.fix import Fix
from tflint_ckpt.core.inventory import AutoName, Naming, Variable
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.calls import SourceCall
from tflint_ckpt.restore.causes.evidence import follows
from tflint_ckpt.restore.matching.difference import unnumbered

_VALID_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.\-]*")
_TENSOR_NAME = re.compile(r"""(?<=["'])[\w./-]+(?=:\d+\\?["'])""")
_SAYS_NOTHING = frozenset({"x", "y", "net", "out", "output", "outputs", "layer", "model"})


@dataclass
class _Use:
    """What one call makes in one run."""

    run: Run
    names: set[AutoName] = field(default_factory=set)
    variables: list[Variable] = field(default_factory=list)

    @property
    def name(self) -> AutoName:
        return min(self.names, key=lambda name: name.name)

    @property
    def scopes(self) -> set[str]:
        """The part of each variable's name that ends in the automatic one."""
        return {_through(variable, self.name) for variable in self.variables}

    def renamed(self, name: str) -> set[str]:
        return {scope.removesuffix(self.name.name) + name for scope in self.scopes}


def proposals(
    analysis: Analysis, places: Collection[Location], *, unsafe: bool
) -> dict[Location, Fix]:
    """In the order of creation."""
    uses = _uses(analysis.all_runs, places)
    taken = {
        run: {prefix for variable in run.variables for prefix in _prefixes(variable)}
        for run in analysis.all_runs
    }
    spelled = _names_in_strings(analysis.project) if unsafe else set()
    found = {}
    for place, own in uses.items():
        call = (
            None
            if is_notebook(place.path)
            else SourceCall.at(place, analysis.project.text_at(place))
        )
        if call is None or any(len(use.names) > 1 for use in own) or not own[0].name.parameter:
            continue
        if unsafe:
            is_looked_up = own[0].name.name in spelled
            offers = [] if is_looked_up else _meaningful(call, own[0], uses)
            free = (n for n in offers if all(taken[u.run].isdisjoint(u.renamed(n)) for u in own))
            name = next(free, own[0].name.name)
            for use in own:
                taken[use.run].update(use.renamed(name))
        elif _can_be_pinned(own, analysis.runs):
            name = own[0].name.name
        else:
            continue
        moved = unsafe and name == call.misplaced_name
        if edit := call.named(own[0].name.parameter, name, moved=moved):
            title = f"Name it {name}, which changes its key" if unsafe else f"Pin the name {name}"
            found[place] = Fix(title, edit, safe=not unsafe)
    return found


def _names_in_strings(project: Project) -> set[str]:
    """The parts of graph names that the code spells out, as for `get_tensor_by_name`."""
    texts = ((project.files.read(path) or b"").decode("latin-1") for path in project.sources)
    names = (name for text in texts for name in _TENSOR_NAME.findall(text))
    return {part for name in names for part in name.split("/")}


def _uses(runs: Sequence[Run], places: Collection[Location]) -> dict[Location, list[_Use]]:
    found: dict[Location, dict[Run, _Use]] = {}
    for run in runs:
        for variable in run.variables:
            for name in () if follows(variable) else variable.auto_names:
                if name.location in places:
                    use = found.setdefault(name.location, {}).setdefault(run, _Use(run))
                    use.names.add(name)
                    use.variables.append(variable)
    return {place: list(uses.values()) for place, uses in found.items()}


def _through(variable: Variable, name: AutoName) -> str:
    parts = variable.name.split("/")
    return "/".join(parts[: parts.index(name.name) + 1] if name.name in parts else parts)


def _can_be_pinned(uses: Sequence[_Use], runs: Collection[Run]) -> bool:
    """Whether the call gets one name, whoever runs the code and with whichever settings."""
    # Nothing says how often, or after what, the code that no run reaches is called.
    reached = [use for use in uses if use.run in runs]
    return (
        bool(reached)
        and len({use.name.name for use in reached}) == 1
        and all(len(use.scopes) == 1 and not use.run.gaps for use in reached)
        and all(variable.certain for use in reached for variable in use.variables)
        and not any(map(_shifts_with_settings, reached))
    )


def _shifts_with_settings(use: _Use) -> bool:
    """Whether a setting decides on something earlier that draws its number from the same count."""
    first, stem = use.variables[0], unnumbered(min(use.scopes))
    order = {id(variable): index for index, variable in enumerate(use.run.variables)}
    arms = (arm for decision in use.run.decisions for arm in decision.arms)
    return any(
        order.get(id(rival), 0) < order[id(first)] and stem in map(unnumbered, _prefixes(rival))
        for arm in arms
        if not any(variable is first for variable in arm)
        for rival in arm
    )


def _prefixes(variable: Variable) -> Iterator[str]:
    return accumulate(variable.name.split("/"), "{}/{}".format)


def _meaningful(call: SourceCall, use: _Use, uses: dict[Location, list[_Use]]) -> list[str]:
    """The name that the initial value got by mistake, and the Python name."""
    misplaced = call.misplaced_name if use.name.naming is Naming.UNNAMED else None
    bound = _bound_name(use)
    rivals = (other for each in uses.values() for other in each if other.run is use.run)
    if bound and (bound in _SAYS_NOTHING or Counter(map(_bound_name, rivals))[bound] > 1):
        bound = f"{bound}_{use.name.name}"
    return [name for name in (misplaced, bound) if name and _VALID_NAME.fullmatch(name)]


def _bound_name(use: _Use) -> str:
    sites = (site for site in use.variables[0].stack if site.location == use.name.location)
    return next((site.target for site in sites), "").strip("_")
