"""The variables whose keys and shapes matter, which the hazard rules share."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Matching, Train
from tflint_ckpt.core.inventory import AutoName, Inventory, Naming, Role, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run


def saved_variables(run: Run) -> Iterator[Variable]:
    """The run's variables that are saved or restored, or that may be once it has a Saver."""
    transfers = run.transfers
    inventories: list[Inventory] = []
    for transfer in transfers:
        # Hashing an inventory costs far more than finding that two differ.
        if transfer.inventory not in inventories:
            inventories.append(transfer.inventory)
            yield from transfer.inventory.variables
    judged = {
        variable.serial
        for transfer in transfers
        if not transfer.inventory.gaps
        for variable in (*transfer.inventory.variables, *transfer.omitted)
    }
    yield from (v for v in run.variables if v.serial not in judged and not v.local)


def never_checkpointed(runs: Collection[Run]) -> bool:
    """Whether a model is trained to the end, and none of the runs that build it keeps it."""
    if any(run.transfers or run.selectors for run in runs):
        return False
    return any(isinstance(e, Train) for run in runs if not run.stopped for e in run.events)


def makers(analysis: Analysis) -> dict[Location, set[Run]]:
    """For each call that leaves a name to the library, the runs that make it."""
    found: dict[Location, set[Run]] = defaultdict(set)
    for run in analysis.all_runs:
        for name in {name for variable in run.variables for name in variable.auto_names}:
            found[name.location].add(run)
    return found


def automatic_names(analysis: Analysis, *kinds: Naming) -> dict[AutoName, list[Variable]]:
    """For each call that leaves a name to the library, the variables whose key holds that name."""
    matchings = {t.matching for run in analysis.all_runs for t in run.transfers}
    by_name = {Matching.NAME, Matching.LAYER_NAME}
    is_eager = analysis.env.must_have(Behaviour.IS_EAGER)
    if not matchings & by_name and (matchings or is_eager):
        return {}
    found: dict[object, tuple[AutoName, dict[str, Variable]]] = {}
    for run in analysis.all_runs:
        own = {transfer.matching for transfer in run.transfers}
        if own and not own & by_name:
            continue
        for variable in saved_variables(run):
            for name in (
                variable.auto_names if variable.role not in (Role.SLOT, Role.SHADOW) else ()
            ):
                # A Saver that is given a dict may replace the name.
                is_kept = name.name in variable.key.split("/")
                if name.naming in kinds and is_kept and not name.third_party:
                    found.setdefault(name.location, (name, {}))[1][variable.key] = variable
    return {name: sorted(by_key.values(), key=lambda v: v.key) for name, by_key in found.values()}
