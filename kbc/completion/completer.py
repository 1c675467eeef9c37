"""Completion of a whole graph: each request goes to the models of the shards that it concerns. Most graphs have one."""

import gc
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Protocol

from kbc.completion.audit import audit
from kbc.completion.explanations import explain
from kbc.completion.model import Model, Weighing
from kbc.completion.predictions import predict
from kbc.completion.proposals import GUESSES, propose
from kbc.completion.questions import resolve, unseen_notes
from kbc.completion.shards import Shards
from kbc.completion.translation import Translation
from kbc.data.facts import Facts
from kbc.errors import KbcError
from kbc.records import (
    Alternative,
    Audit,
    Explanation,
    Prediction,
    Proposed,
    Question,
    RelationOutcome,
    Triple,
    surest_first,
)
from kbc.runtime.distributed import in_processes
from kbc.runtime.machine import memory_limit
from kbc.runtime.wording import some
from kbc.settings import Request, Settings

SHARD_MEMORY = 4 << 30  # of the machine's, for each shard that is worked on at once


class SavedModels(Protocol):
    def load(self, settings: Settings, shard: int) -> Model | None: ...

    def save(self, model: Model, settings: Settings, shard: int) -> None: ...


class Completer:
    def __init__(self, facts: Facts, settings: Settings, saved: SavedModels) -> None:
        self.facts, self.shards, self.saved = facts, Shards(facts), saved
        self.settings = self.shards.adapted(settings)
        if not any(source.is_target for source in self.shards.properties.sources):
            raise KbcError(
                "The graph has no edges and no categories to learn from, and kbc never estimates a number, date or "
                "identifier. Adopt the labels that these nodes are linked to, or run `kbc import FILE`."
            )
        self.translation = Translation(self.shards.properties.relations, self.shards.properties.sources)

    @cached_property
    def first(self) -> Model:
        """The first shard's model."""
        return fitted(self.shards.shard(0), self.settings, self.saved)[0]

    def train(self, refit: bool) -> tuple[str, float | None]:
        """Whether the first shard's model was "reused", "refreshed" or "fitted", and its vectors' coverage."""
        self.first, how = fitted(self.shards.shard(0), self.settings, self.saved, refit)
        self._on_shards(dict.fromkeys(range(1, self.shards.count), bool), refit)
        return how, self.first.ensemble.vector_coverage()

    def propose(self, request: Request, standing: Sequence[Triple]) -> Proposed:
        chosen = [r for name in dict.fromkeys(request.relations) for r in self.translation.relation_ids(name)] or None
        found = self._everywhere(
            partial(
                propose,
                relations=chosen,
                precision=request.precision,
                min_confidence=request.min_confidence,
                standing=self.translation.standing(standing),
            )
        )
        found = list(map(self.translation.proposed, found))
        outcomes = defaultdict(list)
        for outcome in (outcome for shard in found for outcome in shard.relations):
            outcomes[outcome.relation].append(outcome)
        passed = {name for name, own in outcomes.items() if any(outcome.proposed for outcome in own)}
        return Proposed(
            surest_first(proposal for shard in found for proposal in shard.proposals),
            [_summed(own) for own in outcomes.values()],
            surest_first(guess for shard in found for guess in shard.guesses if guess.relation not in passed)[:GUESSES],
            found[0].calibrated,
            _summed_alternatives([shard.alternatives for shard in found]),
        )

    def predict(
        self, questions: Sequence[Question], top: int, texts: Mapping[str, str] | None = None
    ) -> list[Prediction]:
        """Any shard may own a question's open head."""
        given, resolved = questions, resolve(self.facts, questions, self.translation.properties)
        questions = list(map(self.translation.question, resolved))
        key_of = {end: key for pair in zip(given, resolved, strict=True) for end, key in zip(*pair, strict=True)}
        if unasked := (texts or {}).keys() - key_of.keys():
            raise KbcError(f"There is a text for {some(sorted(unasked))}, but no question about it. Check the name.")
        texts = {str(key_of[name]): text for name, text in (texts or {}).items()}
        owner = self.shards.owner
        routes = defaultdict(list)
        for i, (head, _, _) in enumerate(questions):
            for number in range(self.shards.count) if head is None else [owner(head)]:
                routes[number].append(i)
        found = self._on_shards(
            {
                n: partial(predict, questions=[questions[i] for i in own], top=top, texts=texts)
                for n, own in routes.items()
            }
        )
        merged: dict[int, Prediction] = {}
        for (number, asked), predictions in zip(routes.items(), found, strict=True):
            for i, own in zip(asked, predictions, strict=True):
                answers = [answer for answer in own.answers if own.head is not None or owner(answer.entity) == number]
                answers += merged[i].answers if i in merged else []
                note = own.note if i not in merged or merged[i].note else None
                merged[i] = replace(own, answers=sorted(answers, key=lambda a: -a.confidence)[:top], note=note)
        notes = unseen_notes(self.facts, questions, texts)
        return [Prediction(*resolved[i], merged[i].answers, note or merged[i].note) for i, note in enumerate(notes)]

    def explain(self, triple: Triple) -> Explanation:
        (resolved,) = resolve(self.facts, [triple], self.translation.properties)
        head, relation, tail = map(str, self.translation.question(resolved))
        (found,) = self._on_shards({self.shards.owner(head): partial(explain, triple=(head, relation, tail))})
        found = replace(self.translation.explanation(found), note=unseen_notes(self.facts, [(head, relation, tail)])[0])
        node = self.facts.entity_ids.get(found.head, -1)  # a model has only the ranges of most numbers
        stored = any(
            column.name == found.relation and found.tail in column.of(node) for column in self.facts.properties
        )
        return replace(found, stored=found.stored or stored)

    def audit(self, top: int) -> Audit:
        found = self._everywhere(partial(audit, top=top))
        suspects = sorted((suspect for shard in found for suspect in shard.suspects), key=lambda s: s.confidence)
        suspects = list(map(self.translation.suspect, suspects[:top]))
        spellings = (self.translation.spelling(spelling) for shard in found for spelling in shard.spellings)
        return Audit(suspects, list(dict.fromkeys(spellings)))

    def _everywhere[R](self, work: Callable[[Model], R]) -> list[R]:
        return self._on_shards(dict.fromkeys(range(self.shards.count), work))

    def _on_shards[R](self, work: Mapping[int, Callable[[Model], R]], refit: bool = False) -> list[R]:
        if list(work) == [0]:
            return [work[0](self.first)]
        on_shard = partial(_on_shard, self.shards, self.settings, self.saved, self.first.weighing, refit)
        at_once = max(1, memory_limit() // SHARD_MEMORY - 1)
        return in_processes("Working through the graph's shards", on_shard, list(work.items()), at_once)


def fitted(
    facts: Facts,
    settings: Settings,
    saved: SavedModels,
    refit: bool = False,
    shard: int = 0,
    weighing: Weighing | None = None,
) -> tuple[Model, str]:
    """The model for these facts, and whether it was "reused", "refreshed" or "fitted"."""
    old = None if refit else saved.load(settings, shard)
    if old and old.facts.same_as(facts):
        return old, "reused"
    refreshed = old and old.refreshed(facts)
    model = refreshed or (Model.for_shard(facts, settings, weighing) if weighing else Model.fit(facts, settings))
    saved.save(model, settings, shard)
    return model, "refreshed" if refreshed else "fitted"


def _on_shard[R](
    shards: Shards,
    settings: Settings,
    saved: SavedModels,
    weighing: Weighing,
    refit: bool,
    task: tuple[int, Callable[[Model], R]],
) -> R:
    gc.collect()  # the last shard's arrays, which cycles hold
    number, work = task
    return work(fitted(shards.shard(number), settings, saved, refit, number, weighing)[0])


def _summed(outcomes: list[RelationOutcome]) -> RelationOutcome:
    return replace(
        outcomes[0],
        gaps=sum(outcome.gaps for outcome in outcomes),
        vetoed=sum(outcome.vetoed for outcome in outcomes),
        proposed=sum(outcome.proposed for outcome in outcomes),
        threshold=min((outcome.threshold for outcome in outcomes if outcome.threshold is not None), default=None),
        expected_wrong=round(sum(outcome.expected_wrong for outcome in outcomes), 1),
    )


def _summed_alternatives(by_shard: list[list[Alternative]]) -> list[Alternative]:
    """Every shard lists the same confidences, though some stop sooner."""
    return [
        Alternative(
            same[0].min_confidence, sum(a.proposals for a in same), round(sum(a.expected_wrong for a in same), 1)
        )
        for same in zip(*by_shard, strict=False)
    ]
