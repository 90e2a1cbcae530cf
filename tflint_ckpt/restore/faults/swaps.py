"""Keys and shapes that fit, but belong to other variables."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import attrgetter

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import Matching, Restore
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.matching.difference import Difference, Pair, unnumbered, without_positions
from tflint_ckpt.restore.wording import count

_REMEDIES = {
    Matching.NAME: "create them in the order of the saving side; from now on, name them",
    Matching.ORDER: "build, and freeze, the layers as the saving side does; frozen weights go last",
}


def swapped(restore: Restore, difference: Difference) -> Fault | None:
    if restore.config is not None:
        # The model was built from the file's own description.
        return None
    pairs = [pair for pair in difference.matched if pair.wanted.is_model_state]
    if restore.matching is Matching.NAME and (fault := _mapped_crosswise(restore, pairs)):
        return fault
    pairs = [pair for pair in pairs if is_positional(pair.wanted, restore.matching)]
    return _from_a_set(restore, pairs) or _reordered(restore, pairs, difference)


def is_positional(variable: Variable, matching: Matching) -> bool:
    """Whether order has a say in which value it gets."""
    if matching is Matching.OBJECT:
        return without_positions(variable.key) != unnumbered(variable.key)
    return matching is not Matching.NAME or bool(variable.auto_names)


def swap_group(variable: Variable, matching: Matching) -> object:
    """Equal for variables that can take each other's place unnoticed."""
    if matching is Matching.OBJECT:
        # The program names what hangs on the root, and may well load one twin into another.
        return without_positions(variable.key).partition("/")[0], sizes_of(variable.shape)
    return unnumbered(variable.key) if matching is Matching.NAME else None, sizes_of(variable.shape)


def _mapped_crosswise(restore: Restore, pairs: Sequence[Pair]) -> Fault | None:
    """A `var_list` that hands the variables' own names round among them."""
    named = [pair for pair in pairs if not (pair.wanted.auto_names or pair.saved.auto_names)]
    ours = _without_shared_scope([pair.wanted for pair in named])
    theirs = _without_shared_scope([pair.saved for pair in named])
    moved = {a: (b, pair) for a, b, pair in zip(ours, theirs, named, strict=True) if a != b}
    # What is left are the cycles. A chain, as from one network to its twin, is meant.
    while ends := [name for name, (source, _) in moved.items() if source not in moved]:
        moved = {name: entry for name, entry in moved.items() if name not in ends}
    if not moved:
        return None
    crossed = [pair for _, pair in moved.values()]
    wanted, received = crossed[0]
    diagnosis = Diagnosis(
        Cause.SWAPPED,
        f"`var_list` gives {wanted.name} the value of {received.key}",
        "look each key up by the variable's name, and not by its position",
        (Related(restore.saver or restore.location, "they are paired here"),),
    )
    message = f"{count(len(crossed), 'variable')} will receive the weights of others"
    variables = tuple(pair.wanted for pair in crossed)
    return Fault(FaultKind.SWAPPED, restore.location, message, diagnosis, variables)


def _without_shared_scope(variables: Sequence[Variable]) -> list[str]:
    names = [variable.name or variable.key for variable in variables]
    shared = posixpath.commonprefix(names).rfind("/") + 1
    return [name[shared:] for name in names]


def _from_a_set(restore: Restore, pairs: Sequence[Pair]) -> Fault | None:
    groups: dict[tuple[Origin, str], dict[str, Variable]] = defaultdict(dict)
    for pair in pairs:
        for variable in pair:
            for origin in variable.control_origins:
                if origin.source is Source.ORDER and _items(variable):
                    groups[origin, without_positions(variable.key)][_items(variable)] = pair.wanted
    racing = {place: group for place, group in groups.items() if len(group) > 1}
    if not racing:
        return None
    variables = {v.key: v for group in racing.values() for v in group.values()}
    loop = min(origin for origin, _ in racing).location
    diagnosis = Diagnosis(
        Cause.SWAPPED,
        "they are numbered in the order of a set of strings, which differs in each process",
        "iterate over sorted(...), or name each layer after its item",
        (Related(loop, "the set is iterated here"),),
    )
    message = f"{count(len(variables), 'variable')} may receive each other's weights"
    return Fault(FaultKind.SWAPPED, restore.location, message, diagnosis, tuple(variables.values()))


def _items(variable: Variable) -> str:
    return "/".join(filter(None, (site.item for site in variable.stack)))


def _reordered(restore: Restore, pairs: Sequence[Pair], difference: Difference) -> Fault | None:
    rivals = defaultdict(list)
    for variable in difference.saved.variables:
        rivals[swap_group(variable, restore.matching)].append(variable)
    candidates = {group: _two_per_stack(alike) for group, alike in rivals.items()}
    own = {pair.saved.key: pair.wanted for pair in pairs}
    counted = _counted_names(difference, restore.matching)
    found = []
    for pair in pairs:
        group = swap_group(pair.wanted, restore.matching)
        owners = _owners(pair, candidates.get(group, ()), own)
        if owner := _namesake(pair, rivals[group], counted) or next(owners, None):
            found.append((pair, owner))
    if not found:
        return None
    (wanted, received), owner = found[0]
    diagnosis = Diagnosis(
        Cause.SWAPPED,
        f"the two sides have them in another order: {_describe(wanted, received)} is "
        f"matched with {received.key}, but was saved as {owner.key}",
        _REMEDIES.get(restore.matching, "create and list them in the order of the saving side"),
        tuple(
            Related(site.location, message)
            for variable, message in (
                (wanted, "created here"),
                (received, "its key was saved from here"),
            )
            for site in variable.stack[_shared_depth(wanted, received) :][:1] or variable.stack[:1]
        ),
    )
    message = f"{count(len(found), 'variable')} will receive the weights of others"
    variables = tuple(pair.wanted for pair, _ in found)
    return Fault(FaultKind.SWAPPED, restore.location, message, diagnosis, variables)


def _two_per_stack(variables: Sequence[Variable]) -> list[Variable]:
    """Those that a loop made are all alike to `_owners`, which asks only if there are several."""
    seen, kept = Counter[object](), []
    for variable in variables:
        seen[variable.stack] += 1
        if seen[variable.stack] <= 2:
            kept.append(variable)
    return kept


def _counted_names(difference: Difference, matching: Matching) -> set[str]:
    """Names that differ only in a number, where the keys do not show whether Keras chose it."""
    if matching not in (Matching.OBJECT, Matching.PATH):
        return set()
    sides = (difference.wanted, difference.saved)
    counts = (
        Counter(unnumbered(spell(v)) for v in side.variables)
        for side in sides
        for spell in (attrgetter("name"), _own_name)
    )
    return {name for each in counts for name, times in each.items() if times > 1}


def _own_name(variable: Variable) -> str:
    """Its name and its layer's, without those of the models around them."""
    return "/".join(variable.name.split("/")[-2:])


def _namesake(pair: Pair, rivals: Sequence[Variable], counted: set[str]) -> Variable | None:
    """Names that the program chose play no part in these formats, but do tell variables apart."""
    wanted, received = pair
    is_automatic = wanted.auto_names or received.auto_names or unnumbered(wanted.name) in counted
    if wanted.name == received.name or is_automatic:
        return None
    namesakes = [rival for rival in rivals if rival.name == wanted.name]
    name = _own_name(wanted)
    if not namesakes and name != _own_name(received) and unnumbered(name) not in counted:
        namesakes = [r for r in rivals if _own_name(r) == name and not r.auto_names]
    return namesakes[0] if len(namesakes) == 1 else None


def _owners(pair: Pair, rivals: Sequence[Variable], own: dict[str, Variable]) -> Iterator[Variable]:
    """The saved variables that the wanted one corresponds to better than to the one it receives."""
    wanted, received = pair
    depth = _shared_depth(wanted, received)
    label = _label(wanted, depth)
    if depth == len(wanted.stack) == len(received.stack) or label == _label(received, depth) != "":
        return
    namesakes = [rival for rival in rivals if label and _label(rival, depth) == label]
    for rival in rivals:
        if rival is received:
            continue
        if _shared_depth(wanted, rival) > depth:
            yield rival
        elif namesakes == [rival] and _label(received, depth):
            # Names such as h1 and h2 are only believed when they are exchanged.
            partner = own.get(rival.key)
            exchanged = partner and _label(partner, depth) == _label(received, depth)
            if exchanged or (len(label) > 3 and not any(map(str.isdigit, label))):
                yield rival


def _shared_depth(a: Variable, b: Variable) -> int:
    """For how many calls, from the innermost, the two were made by the same line and loop item."""
    sites = zip(a.stack, b.stack, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], sites))


def _label(variable: Variable, depth: int) -> str:
    """What the program first calls it, from the call where two stacks part."""
    labels = (site.item or site.target for site in variable.stack[depth:])
    return next(filter(None, labels), "").lstrip("_")


def _describe(wanted: Variable, received: Variable) -> str:
    label = _label(wanted, _shared_depth(wanted, received))
    return f"`{label}`" if label else f"what {wanted.location} creates"
