"""Not every entity should have every relation: 鸮形目 is an order, and has no 科.

Being rarely filled in is no veto. A group of entities is vetoed when it has the relation far less often than
entities with as many other facts.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import pdtr

from kbc.data.aliases import habitual_ending
from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.schema import FEWEST_COMPARISONS, Schema
from kbc.data.traits import Traits

RARE = 0.15  # of the expected number
SIGNIFICANCE = 1e-4  # strict, because thousands of traits are tested
FEW_OF_A_LEVEL = 0.3
OPTIONAL = 0.5  # a relation that fewer of the well-described entities have
UNLIKE = 1.5  # times as common among gaps as among holders
NARROWINGS = 4
COMPLETE = 0.8  # share of the entities that have a relation which applies to them all


@dataclass(frozen=True)
class Veto:
    """Why the relation does not apply to each entity; -1 where it may."""

    cause: Array
    reasons: list[str]
    unlike_holders: Array  # vetoed for that alone, which a text that states a value outweighs
    applies: float = 1  # the chance that the relation applies to an entity that is not vetoed

    def reason(self, entity: int) -> str | None:
        return self.reasons[self.cause[entity]] if self.cause[entity] >= 0 else None

    def add(self, entities: Array, reason: str) -> None:
        self.cause[entities] = len(self.reasons)
        self.reasons.append(reason)


def find_veto(index: Index, schema: Schema, relation: int) -> Veto:
    name = index.facts.relations[relation]
    veto = Veto(np.full(index.entities, -1), [], np.zeros(index.entities, bool))
    forwards = index.relations // 2
    subjects, answers = index.pairs(relation)
    has = np.zeros(index.entities, bool)
    # (蔷薇科 科 蔷薇科) says what it is, not what it has, unless the relation is often like that.
    has[subjects[(subjects != answers) | schema.is_reflexive(relation)]] = True
    roles = (index.roles > 0).astype(np.float32)
    roles.data[roles.indices == relation] = 0
    fullness = np.minimum(roles[:, :forwards].sum(axis=1), 8).astype(int)
    present = index.degree > 0
    expected = _expected(has, present, fullness)

    share = (has @ roles) / roles.sum(axis=0).clip(min=1)
    alike = roles.multiply(share).max(axis=1).toarray().ravel()
    veto.add(np.flatnonzero(present & (alike == 0)), f"no entity with any of its relations has {name}")
    only_values = present & (fullness == 0) & (alike < 0.5)
    veto.add(np.flatnonzero(only_values), f"it is only a value, and most values of its kind have no {name}")

    _veto_by_traits(veto, index.traits, index.traits.kinds != 1, has, expected, name)
    endings = index.names.traits
    numbered = index.names.numbered  # the last digits of an id mark no kind
    _veto_by_traits(veto, endings, (endings.kinds == 0) & (numbered @ endings.matrix == 0), has, expected, name)
    _veto_by_level(veto, index, schema, relation, has)
    for kind, labels in enumerate(index.facts.labels):
        if not index.joins(relation)[kind].any():
            veto.add(np.flatnonzero(index.facts.kinds == kind), f"no {':'.join(labels)} has {name}")
    before = veto.cause < 0
    applies = _veto_by_selection(veto, index.traits, has, present & (has | (veto.cause < 0)), fullness, name)
    veto.cause[has] = -1
    return replace(veto, applies=applies, unlike_holders=before & (veto.cause >= 0))


def _expected(has: Array, eligible: Array, fullness: Array) -> Array:
    """For each eligible entity, the share of those with as many other relations that have this one."""
    return (np.bincount(fullness, has) / np.bincount(fullness, eligible).clip(min=1))[fullness] * eligible


def _veto_by_traits(veto: Veto, traits: Traits, tested: Array, has: Array, expected: Array, name: str) -> None:
    observed, due = has @ traits.matrix, expected @ traits.matrix
    rare = np.flatnonzero(tested & (observed <= RARE * due) & (pdtr(observed, due) < SIGNIFICANCE))
    for trait in rare[np.argsort(due[rare])]:
        group = f"{observed[trait]:.0f} of {traits.frequency[trait]} entities {traits.phrase(trait)}"
        veto.add(traits.having(trait), f"{group} have {name}, where {due[trait]:.0f} would be expected")


def _veto_by_level(veto: Veto, index: Index, schema: Schema, relation: int, has: Array) -> None:
    """What is itself a value of this relation or of a coarser one. Such groups are often too small to test."""
    names = index.facts.relations
    together = np.bincount(index.roles[np.flatnonzero(has)].indices, minlength=len(names))[: len(names)]
    for other in np.flatnonzero(together > FEWEST_COMPARISONS * (np.arange(len(names)) != relation)).tolist():
        dependency = schema.dependency(relation, other)
        if not (other == relation or (dependency and dependency.finer)):
            continue
        members = index.counts(index.inverse(other)) > 0
        group = f"that are some entity's {names[other]}"
        if ending := habitual_ending(index, other):
            members |= index.names.ending_in(ending)
            group += f" or whose name ends in {ending}"
        described = members & (index.roles[:, : len(names)].sum(axis=1) > 0)
        if has[described].sum() <= FEW_OF_A_LEVEL * described.sum():
            veto.add(
                np.flatnonzero(members),
                f"{has[members].sum()} of {members.sum()} entities {group} have {names[relation]}",
            )


def _veto_by_selection(veto: Veto, traits: Traits, has: Array, eligible: Array, fullness: Array, name: str) -> float:
    """An optional relation may be recorded for a special few, whose values say nothing about the others.

    The entities least like its holders are set aside until the gaps that remain look like the holders, which is at
    once if it was filled in at random. Otherwise it is taken to apply to the rest about as often as they have it.
    """
    reason = f"only {has.sum()} entities have {name}, and they have more in common with each other than with it"
    applies = 1.0
    described = fullness >= (np.median(fullness[has]) if has.any() else np.inf)
    for _ in range(NARROWINGS):
        compared = eligible & described
        if not (compared & has).any() or has[compared].mean() >= OPTIONAL:
            break
        likeness = _likeness(traits, eligible & has, eligible, fullness)
        cut = _cut(np.sort(likeness[compared & has]), np.sort(likeness[compared & ~has]))
        if cut is None:
            break
        veto.add(np.flatnonzero(eligible & (likeness < cut)), reason)
        eligible = eligible & (likeness >= cut)
        applies = min(1, has[eligible & described].sum() / ((eligible & described).sum() + 2) / COMPLETE)
    return applies


def _cut(holders: Array, gaps: Array) -> float | None:
    """From both kinds' sorted likeness: where holders become the majority, or else where gaps stop piling up."""
    cuts = holders[: len(holders) // 2 + 1]
    holders_below = np.searchsorted(holders, cuts)
    gaps_below = np.searchsorted(gaps, cuts)
    majority = (len(holders) - holders_below) - (len(gaps) - gaps_below)
    if majority.max() > 0:
        return cuts[majority.argmax()]
    excess = gaps_below / len(gaps) - UNLIKE * (holders_below + 1) / (len(holders) + 1)
    return cuts[excess.argmax()] if excess.max() > 0.05 else None


def _likeness(traits: Traits, holders: Array, eligible: Array, fullness: Array) -> Array:
    """Over an entity's traits, the mean log of how much more often than expected the others with it are holders."""
    expected = _expected(holders, eligible, fullness)
    observed = holders @ traits.matrix
    due = expected @ traits.matrix
    # A trait that only holders have may be the relation itself.
    entity, trait = traits.matrix.multiply(observed < eligible.astype(int) @ traits.matrix).nonzero()
    lifts = np.log((observed[trait] - holders[entity] + 1) / (due[trait] - expected[entity] + 1))
    return np.bincount(entity, lifts, len(holders)) / np.bincount(entity, minlength=len(holders)).clip(min=1)
