"""Where the graph meets its models: facts are read, and go to a completer that is kept while they stay the same.

In a team, only the leader talks to Neo4j.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kbc.cache import fingerprints
from kbc.cache.last_proposals import recalled
from kbc.data.facts import Facts
from kbc.graph import proposals, reading
from kbc.graph.connection import Connection
from kbc.records import Audit, Explanation, Prediction, Proposed, Question, Trained, Triple
from kbc.runtime import distributed, progress
from kbc.settings import Request, Settings

if TYPE_CHECKING:
    from kbc.completion.completer import Completer


class ModelStore:
    def __init__(self, graph: Callable[[], Connection], home: Path) -> None:
        self._graph, self._home = graph, home
        self._kept: tuple[object, Completer] | None = None

    def completer(self, settings: Settings, relations: Sequence[str] = ()) -> "Completer":
        """For the graph as it is now, which must have these relations."""
        return self._completer(*self._read(relations), settings)

    def predict(self, questions: Sequence[Question], top: int, settings: Settings) -> list[Prediction]:
        return self.completer(settings, [relation for _, relation, _ in questions]).predict(questions, top)

    def explain(self, triple: Triple, settings: Settings) -> Explanation:
        return self.completer(settings, [triple[1]]).explain(triple)

    def audit(self, top: int, settings: Settings) -> Audit:
        return self.completer(settings).audit(top)

    def first_shard(self, settings: Settings) -> tuple[Facts, Settings]:
        """With the settings that it is fitted under."""
        completer = self.completer(settings)
        return completer.shards.shard(0), completer.settings

    def model_age(self) -> float | None:
        """Of the newest, in seconds."""
        return min(
            (time.time() - file.stat().st_mtime for file in self._folder(self._database_id).glob("*.npz")), default=None
        )

    def train(self, settings: Settings, refit: bool) -> Trained:
        started = time.perf_counter()
        with distributed.joined():
            completer = self.completer(settings)
            how = completer.train(refit)
        seconds = round(time.perf_counter() - started, 1)
        coverage = completer.first.ensemble.vector_coverage()
        return Trained(settings.model, how, len(completer.facts.triples), seconds, coverage)

    def propose(self, request: Request, settings: Settings, dry_run: bool) -> Proposed:
        relations = request.relations
        with distributed.joined():
            facts, folder = self._read(relations)
            others = distributed.once(
                lambda: proposals.read_proposals(self._graph(), excluded=relations) if relations else []
            )
            standing = [proposal.triple for proposal in others]

            def scored() -> Proposed:
                return self._completer(facts, folder, settings).propose(request, standing)

            fingerprint = fingerprints.of_request(facts, settings, asdict(request), standing)
            result = recalled(folder, fingerprint, scored) if distributed.place() == distributed.ALONE else scored()
            if not distributed.leading():
                return result
        undecided = proposals.count_proposals(self._graph())
        result = replace(result, replaced=sum(undecided[name] for name in set(relations) or undecided))
        if dry_run:
            return result
        recorded = asdict(settings) | asdict(request)
        run = proposals.replace_proposals(self._graph(), result.proposals, relations or None, recorded)
        return replace(result, run=run)

    @cached_property
    def _database_id(self) -> str:
        return reading.database_id(self._graph())

    def _folder(self, database_id: str) -> Path:
        return self._home / "models" / database_id[:16]

    def _read(self, relations: Sequence[str]) -> tuple[Facts, Path]:
        """The facts, and the folder of their models."""
        facts, database_id = distributed.once(lambda: (reading.read_facts(self._graph(), relations), self._database_id))
        return facts, self._folder(database_id)

    def _completer(self, facts: Facts, folder: Path, settings: Settings) -> "Completer":
        with progress.stage("Loading torch"):
            from kbc.completion.completer import Completer

        key = fingerprints.of_settings(settings), settings.device
        if not (self._kept and self._kept[0] == key and self._kept[1].facts.same_as(facts)):
            self._kept = key, Completer(facts, settings, folder)
        return self._kept[1]
