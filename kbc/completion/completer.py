"""Completion of a whole graph: each request goes to the models of the shards that it concerns. Most graphs have one."""

import gc
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import psutil

from kbc.cache.model_files import fitted
from kbc.completion.audit import audit
from kbc.completion.explanations import explain
from kbc.completion.model import Model
from kbc.completion.predictions import predict
from kbc.completion.proposals import GUESSES, propose
from kbc.completion.questions import resolve, unseen_notes
from kbc.completion.shards import Shards
from kbc.data.facts import Facts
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
from kbc.runtime.threads import in_threads
from kbc.settings import Request, Settings

R = TypeVar("R")
SHARD_EPOCHS = 1  # in an ensemble: a shard has many facts, and its rules do most of the work
SHARD_MEMORY = 4 << 30  # of the machine's, for each shard that is worked on at once


class Completer:
    def __init__(self, facts: Facts, settings: Settings, folder: Path) -> None:
        self.facts, self.shards, self.folder = facts, Shards(facts), folder
        hurried = self.shards.count > 1 and settings.model == "ensemble" and not settings.epochs
        self.settings = replace(settings, epochs=SHARD_EPOCHS) if hurried else settings

    @cached_property
    def first(self) -> Model:
        """The first shard's model."""
        return fitted(self.shards.shard(0), self.settings, self.folder)[0]

    def train(self, refit: bool) -> str:
        """Whether the first shard's model was "reused", "refreshed" or "fitted"."""
        self.first, how = fitted(self.shards.shard(0), self.settings, self.folder, refit)
        self._on_shards(lambda *_: None, refit=refit)
        return how

    def propose(self, request: Request, standing: Sequence[Triple]) -> Proposed:
        chosen = [self.facts.relation_id(name) for name in dict.fromkeys(request.relations)] or None
        precision, least = request.precision, request.min_confidence
        found = self._on_shards(lambda model, _: propose(model, chosen, precision, least, standing))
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

    def predict(self, questions: Sequence[Question], top: int) -> list[Prediction]:
        """Any shard may own a question's open head."""
        questions = resolve(self.facts, questions)
        owner = self.shards.owner
        routes = defaultdict(list)
        for i, (head, _, _) in enumerate(questions):
            for number in range(self.shards.count) if head is None else [owner(head)]:
                routes[number].append(i)
        found = self._on_shards(lambda model, n: predict(model, [questions[i] for i in routes[n]], top), list(routes))
        merged: dict[int, Prediction] = {}
        for (number, asked), predictions in zip(routes.items(), found, strict=True):
            for i, own in zip(asked, predictions, strict=True):
                answers = [answer for answer in own.answers if own.head is not None or owner(answer.entity) == number]
                answers += merged[i].answers if i in merged else []
                note = own.note if i not in merged or merged[i].note else None
                merged[i] = replace(own, answers=sorted(answers, key=lambda a: -a.confidence)[:top], note=note)
        notes = unseen_notes(self.facts, questions)
        return [replace(merged[i], note=note or merged[i].note) for i, note in enumerate(notes)]

    def explain(self, triple: Triple) -> Explanation:
        head, relation, tail = map(str, resolve(self.facts, [triple])[0])
        (found,) = self._on_shards(lambda model, _: explain(model, (head, relation, tail)), [self.shards.owner(head)])
        return replace(found, note=unseen_notes(self.facts, [(head, relation, tail)])[0])

    def audit(self, top: int) -> Audit:
        found = self._on_shards(lambda model, _: audit(model, top))
        suspects = sorted((suspect for shard in found for suspect in shard.suspects), key=lambda s: s.confidence)
        return Audit(suspects[:top], list(dict.fromkeys(spelling for shard in found for spelling in shard.spellings)))

    def _on_shards(
        self, work: Callable[[Model, int], R], numbers: Sequence[int] | None = None, refit: bool = False
    ) -> list[R]:
        first = self.first

        def on_shard(number: int) -> R:
            if not number:
                return work(first, 0)
            gc.collect()  # the last shard's arrays, which cycles hold
            shard = self.shards.shard(number)
            return work(fitted(shard, self.settings, self.folder, refit, (number, first))[0], number)

        at_once = max(1, psutil.virtual_memory().total // SHARD_MEMORY - 1)
        everyone = range(self.shards.count)
        return in_threads(
            "Working through the graph's shards", on_shard, everyone if numbers is None else numbers, at_once
        )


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
