"""What a corpus shows about which entities can be related."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

from ..extensions import Place
from ..networks import choices
from ..tasks.features import Reading
from ..tasks.gold import Gold
from ..tasks.trainable import Plan, extended
from .arguments import arguments_in
from .candidates import role_count

_FURTHEST = 2  # sentences between related entities
_WORTH_REACHING = 0.05  # the share of relations that must lie at a distance for pairs to be tried there


def learn_constraints(examples: Sequence[tuple[Reading, Gold]], earlier: Plan | None) -> Plan:
    """A constraint is a label with its head's and tail's. Between entities of one label, a relation runs against the
    order of the text only if it is `reversible`."""
    old = earlier.rules if earlier else {"constraints": [], "reversible": [], "entities": [], "roles": {}}
    constraints, reversible, roles = set(map(tuple, old["constraints"])), set(old["reversible"]), {**old["roles"]}
    entities: set[str] = set()
    distances: Counter[int] = Counter()
    counts: list[int] = [0]
    for reading, gold in examples:
        arguments = {each.place: each for each in arguments_in(reading)}
        entities.update(each.label for each in arguments.values())
        by_pair: dict[frozenset[Place], set[tuple[str, Place]]] = defaultdict(set)
        for label, heads, tails, names in gold.relations:
            pairs = [(arguments[a], arguments[b]) for a, b in product(heads, tails) if {a, b} <= arguments.keys()]
            if pairs:
                head, tail = min(pairs, key=lambda pair: abs(pair[0].sentence - pair[1].sentence))
                distances[abs(head.sentence - tail.sentence)] += 1
                constraints.add((label, head.label, tail.label))
                reversible.update([label] * (head.label == tail.label and tail < head))
                roles.setdefault(label, list(names))
                by_pair[frozenset((head.place, tail.place))].add((label, head.place))
        counts += map(len, by_pair.values())
    if not distances:
        raise ValueError("no training relation joins two mentions; check the corpus")
    common = [far for far in range(_FURTHEST + 1) if distances[far] >= _WORTH_REACHING * distances.total()]
    labels = extended(earlier.labels if earlier else [], roles)
    entity_labels = extended(old["entities"], entities)
    rules = {
        "entities": entity_labels,
        "constraints": sorted(map(list, constraints)),
        "reversible": sorted(reversible),
        "roles": roles,
        "reach": max(*common, old.get("reach", 0), 0),
        "votes": choices.EVEN_VOTES,
        "choice": choices.choice_for(counts),
        "thresholds": dict.fromkeys(labels, 0.5),
    }
    return Plan(labels, rules, role_count(len(entity_labels)))
