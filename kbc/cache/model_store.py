"""Where the graph meets its models: facts are read, and go to a completer that is kept while they stay the same."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kbc.cache import background, fingerprints
from kbc.cache.kept import Call, KeptCompleter
from kbc.cache.last_proposals import recalled
from kbc.data.facts import Facts
from kbc.graph import proposals, reading
from kbc.graph.connection import Connection
from kbc.records import Audit, Explanation, Prediction, Proposed, Question, Trained, Triple
from kbc.runtime import distributed
from kbc.settings import Request, Settings


class ModelStore:
    def __init__(self, graph: Callable[[], Connection], home: Path) -> None:
        self._graph, self._home = graph, home
        self._kept = KeptCompleter()

    def predict(
        self, questions: Sequence[Question], top: int, settings: Settings, texts: Mapping[str, str]
    ) -> list[Prediction]:
        facts = reading.read_facts(self._graph(), [relation for _, relation, _ in questions])
        return self._call(facts, settings, "predict", questions, top, dict(texts))

    def explain(self, triple: Triple, settings: Settings) -> Explanation:
        return self._call(reading.read_facts(self._graph(), [triple[1]]), settings, "explain", triple)

    def audit(self, top: int, settings: Settings) -> Audit:
        return self._call(reading.read_facts(self._graph()), settings, "audit", top)

    def train(self, settings: Settings, refit: bool) -> Trained:
        return distributed.job(lambda: self._train(settings, refit))

    def propose(self, request: Request, settings: Settings, dry_run: bool) -> Proposed:
        result = distributed.job(lambda: self._propose(request, settings))
        if dry_run or distributed.launched_rank():
            return result
        recorded = asdict(settings) | asdict(request)
        run = proposals.replace_proposals(self._graph(), result.proposals, request.relations or None, recorded)
        return replace(result, run=run)

    def first_shard(self, settings: Settings) -> tuple[Facts, Settings]:
        """With the settings that it is fitted under."""
        from kbc.completion.shards import Shards

        shards = Shards(reading.read_facts(self._graph()))
        return shards.shard(0), shards.adapted(settings)

    def model_age(self) -> float | None:
        """Of the newest, in seconds."""
        return min((time.time() - file.stat().st_mtime for file in self._folder.glob("*.npz")), default=None)

    @cached_property
    def _folder(self) -> Path:
        return self._home / "models" / reading.database_id(self._graph())[:16]

    def _train(self, settings: Settings, refit: bool) -> Trained:
        started, facts = time.perf_counter(), reading.read_facts(self._graph())
        how, coverage = self._call(facts, settings, "train", refit)
        return Trained(settings.model, how, len(facts.triples), round(time.perf_counter() - started, 1), coverage)

    def _propose(self, request: Request, settings: Settings) -> Proposed:
        graph, relations = self._graph(), request.relations
        facts = reading.read_facts(graph, relations)
        standing = [p.triple for p in proposals.read_proposals(graph, excluded=relations)] if relations else []
        fingerprint = fingerprints.of_request(facts, settings, asdict(request), standing)
        result = recalled(self._folder, fingerprint, lambda: self._call(facts, settings, "propose", request, standing))
        undecided = proposals.count_proposals(graph)
        return replace(result, replaced=sum(undecided[name] for name in set(relations) or undecided))

    def _call(self, facts: Facts, settings: Settings, method: str, *arguments: object) -> Any:
        call = Call(facts, settings, self._folder, method, arguments)
        answered = [] if distributed.launched_rank() is not None else background.answer(call)
        return answered[0] if answered else self._kept.answer(call)
