"""The Python API: one short method for each command.

Numeric modules are imported inside the methods that need them, so the others start without torch.
"""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from importlib.resources import as_file, files
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import neo4j

from kbc import progress, records, storage
from kbc.cypher import browser
from kbc.errors import KbcError, unknown_relation
from kbc.evaluation.report import Evaluation
from kbc.facts import Facts, Triple
from kbc.graph import importing, ontology, proposals, reading, runs
from kbc.graph.connection import Connection
from kbc.graph.server import USER, PrivateServer
from kbc.hierarchy import ROW_COLUMNS, Hierarchy
from kbc.loaders import exports
from kbc.loaders.headers import ENDS
from kbc.loaders.sentences import read_sentences
from kbc.loaders.text import read_corpus
from kbc.loaders.triples import Reading, key_for
from kbc.settings import Settings

if TYPE_CHECKING:
    from kbc.completion.model import Model

PathLike = str | os.PathLike[str]
DEFAULTS = Settings()


class KnowledgeBase:
    """Works on the caller's driver, else on the server that NEO4J_URI names, else on a private one.

    `home` holds the private store and the models. Nothing connects or starts until it is needed.
    """

    def __init__(
        self, driver: neo4j.Driver | None = None, database: str | None = None, home: PathLike | None = None
    ) -> None:
        self.home = Path(home) if home else storage.home()
        self._driver, self._database = driver, database
        self.private = driver is None and not os.environ.get("NEO4J_URI")

    @classmethod
    def for_demo(cls) -> Self:
        """The demo's own store, whatever NEO4J_URI says."""
        base = cls(home=storage.home() / "demo")
        base.private = True
        return base

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._driver is None and "graph" in vars(self):
            vars(self).pop("graph").driver.close()

    @property
    def server(self) -> PrivateServer:
        return PrivateServer(self.home)

    @cached_property
    def graph(self) -> Connection:
        if self._driver:
            graph = Connection(self._driver, self._database, "the given driver")
        else:
            graph = Connection.to_private_server(self.home) if self.private else Connection.from_environment()
        try:
            runs.check_format(graph)
        except KbcError:
            if not self._driver:
                graph.driver.close()
            raise
        return graph

    def demo(self, settings: Settings = DEFAULTS) -> records.Proposed:
        """Import the model-written sample, induce its concepts and propose what it lacks, in the demo's store."""
        with self.for_demo() as demo, as_file(files("kbc.examples") / "infobox.tsv") as sample:
            demo.import_files(sample)
            demo.induce()
            return demo.propose(settings=settings)

    def import_files(
        self,
        *paths: PathLike,
        names: PathLike | None = None,
        encoding: str | None = None,
        format: str | None = None,
        columns: Sequence[str] = (),
        split_lists: bool = True,
        dry_run: bool = False,
    ) -> records.Imported:
        """Every file is read before anything is written."""
        source = Reading(encoding, format, columns, split_lists)
        with progress.stage("Reading files"):
            if names:
                source.read_names(Path(names))
            facts = Facts.from_triples(chain.from_iterable(source.triples(Path(path)) for path in paths), source.names)
        if not len(facts.triples):
            raise KbcError("The files name entities but hold no facts. Import them together with their relationships.")
        if dry_run:
            run, added = None, len(importing.new_facts(self.graph, facts)[0])
        else:
            run, added = importing.import_facts(self.graph, facts, [Path(path).name for path in paths])
        return records.Imported(added, source.rows - added, source.skipped, source.notes, source.sample, run)

    def status(self) -> records.Status:
        entities, relations = reading.count(self.graph)
        facts, proposed = sum(r.facts for r in relations), sum(r.proposals for r in relations)
        ages = [time.time() - file.stat().st_mtime for file in self._models.glob("*.npz")]
        step = "kbc review" if proposed else "kbc propose" if facts else "kbc import FILE"
        return records.Status(self.graph.address, entities, facts, proposed, relations, min(ages, default=None), step)

    def train(self, settings: Settings = DEFAULTS, refit: bool = False) -> records.Trained:
        from kbc.completion.cache import fitted

        started, facts = time.perf_counter(), reading.read_facts(self.graph)
        model, how = fitted(facts, settings, self._models, refit)
        seconds = round(time.perf_counter() - started, 1)
        return records.Trained(settings.model, how, len(facts.triples), seconds, model.panel.vector_coverage())

    def propose(
        self,
        *relations: str,
        precision: float = 0.9,
        min_confidence: float | None = None,
        dry_run: bool = False,
        settings: Settings = DEFAULTS,
    ) -> records.Proposed:
        """Replace the undecided proposals of these relations, or of all."""
        if not (0 < precision < 1 and 0 <= (min_confidence or 0) <= 1):
            raise KbcError("Precision and confidence are shares between 0 and 1, such as 0.9.")
        model = self._model(settings, relations)
        from kbc.completion.proposals import propose

        chosen = list(dict.fromkeys(relations)) or model.facts.relations
        standing = [p.triple for p in proposals.read_proposals(self.graph) if p.relation not in chosen]
        result = propose(model, [model.facts.relation_id(name) for name in chosen], precision, min_confidence, standing)
        if dry_run:
            return result
        described = asdict(settings) | {
            "relations": relations,
            "precision": precision,
            "min_confidence": min_confidence,
        }
        return replace(
            result,
            run=proposals.replace_proposals(self.graph, result.proposals, relations or None, described),
        )

    def predict(
        self,
        questions: Iterable[tuple[str | None, str, str | None]],
        top: int = 10,
        settings: Settings = DEFAULTS,
    ) -> list[records.Prediction]:
        """Each question is (head, relation, tail), with None for the open end, if there is one."""
        asked = list(questions)
        model = self._model(settings, [relation for _, relation, _ in asked])
        from kbc.completion.predictions import predict

        return predict(model, asked, top)

    def explain(self, head: str, relation: str, tail: str, settings: Settings = DEFAULTS) -> records.Explanation:
        model = self._model(settings, [relation])
        from kbc.completion.explanations import explain

        return explain(model, (head, relation, tail))

    def audit(self, top: int = 20, settings: Settings = DEFAULTS) -> records.Audit:
        from kbc.completion.audit import audit

        return audit(self._model(settings), top)

    def proposals(self, *relations: str, min_confidence: float = 0) -> list[records.Proposal]:
        """The undecided proposals, most confident first."""
        found = proposals.read_proposals(self.graph, relations, min_confidence)
        if without := set(relations) - {proposal.relation for proposal in found}:
            known = [status.relation for status in reading.count(self.graph)[1]]
            for name in without.difference(known):
                raise unknown_relation(name, known)
        return found

    def accept(self, triples: Iterable[Triple], one_by_one: bool = False) -> records.Decided:
        """Only what a person has checked `one_by_one` becomes evidence for later proposals."""
        return proposals.decide(self.graph, list(triples), "review" if one_by_one else "bulk")

    def reject(self, triples: Iterable[Triple]) -> records.Decided:
        return proposals.decide(self.graph, list(triples), "reject")

    def induce(
        self,
        *text: PathLike,
        split_compounds: bool = False,
        encoding: str | None = None,
        most_concepts: int = 2000,
        seed: int = 0,
        dry_run: bool = False,
    ) -> records.Induced:
        """Replace kbc's ontology with one learned from the graph, or from CoNLL-U or plain `text` files."""
        sentences = (sentence for path in text for sentence in read_sentences(Path(path), encoding))
        source = sentences if text else reading.read_facts(self.graph)
        from kbc.ontology.induction import induce

        result = induce(source, split_compounds, most_concepts, seed)
        if dry_run:
            return result
        settings = {"files": [Path(path).name for path in text], "split_compounds": split_compounds, "seed": seed}
        return replace(result, run=ontology.replace_ontology(self.graph, result.hierarchy, bool(text), settings))

    def concepts(self) -> Hierarchy:
        return ontology.read_hierarchy(self.graph)

    def evaluate(
        self,
        data: PathLike | None = None,
        plot: PathLike | None = None,
        overwrite: bool = False,
        settings: Settings = DEFAULTS,
    ) -> Evaluation:
        """On a benchmark folder, which needs no server, or else on a split of the graph."""
        from kbc.evaluation.splits import Split
        from kbc.loaders.benchmark import read_benchmark

        if plot and storage.check_new(Path(plot), overwrite).suffix.lower() != ".svg":
            raise KbcError(f"Plots are SVG, whose text shows in any script. Name the file {Path(plot).stem}.svg.")
        split = (
            Split.of_benchmark(read_benchmark(Path(data)))
            if data
            else Split.of_graph(reading.read_facts(self.graph), settings.seed)
        )
        from kbc.evaluation.measure import evaluate

        evaluation = evaluate(split, settings)
        if plot:
            from kbc.evaluation import plots

            plots.plot(evaluation, Path(plot))
        return evaluation

    @staticmethod
    def vectors(
        *corpus: PathLike,
        output: PathLike,
        dimension: int = 50,
        min_count: int = 3,
        overwrite: bool = False,
        settings: Settings = DEFAULTS,
    ) -> int:
        """Pre-train vectors on text with a document on each line. Returns how many were written."""
        from kbc.loaders.vectors import write_vectors
        from kbc.models.language_model import train_vectors

        path = storage.check_new(Path(output), overwrite)
        lines = [line for source in corpus for line in read_corpus(Path(source))]
        words, vectors = train_vectors(lines, dimension, min_count, settings)
        with storage.replacing(path) as file:
            write_vectors(file, words, vectors)
        return len(words)

    def runs(self) -> list[records.Run]:
        return runs.list_runs(self.graph)

    def undo(self, run: str | None = None, dry_run: bool = False) -> records.Undo:
        """Take back a run, by default the latest."""
        return runs.plan_undo(self.graph, run) if dry_run else runs.undo(self.graph, run)

    def query(self, cypher: str) -> list[dict[str, Any]]:
        return reading.run_read_only(self.graph, cypher)

    def export(self, path: PathLike, what: str = "facts", overwrite: bool = False) -> int:
        """Write the "facts", the undecided "proposals" or the "ontology". Returns the number of edges."""
        exports.check_format(storage.check_new(Path(path), overwrite))
        if what == "ontology":
            from kbc.loaders import rdf, skos

            hierarchy = self.concepts()
            columns, rows = list(ROW_COLUMNS), hierarchy.rows()
            if Path(path).suffix.lower() in rdf.FORMATS:
                skos.write_skos(Path(path), hierarchy)
                return len(rows)
        elif what == "proposals":
            columns = [*ENDS, "confidence", "head_name", "tail_name", "reason"]
            rows = [vars(proposal) for proposal in self.proposals()]
        elif what == "facts":
            facts, columns = reading.read_facts(self.graph), list(ENDS)
            whole = [name if key_for(name) == key else key for key, name in zip(facts.keys, facts.names, strict=True)]
            triples = chain(*map(replace(facts, keys=whole).decode, (facts.triples, facts.bulk)))
            rows = [dict(zip(columns, triple, strict=True)) for triple in triples]
        else:
            raise KbcError(f"Cannot export {what!r}. Choose facts, proposals or ontology.")
        exports.write_rows(Path(path), columns, rows)
        return len(rows)

    def browse(self, *relations: str) -> str:
        """A link that opens Neo4j Browser with a query for the best proposals filled in."""
        bolt = self.graph.address
        page = self.server.status().browser if self.private else self.graph.browser
        user = USER if self.private else os.environ.get("NEO4J_USERNAME") or USER
        return browser.link(str(page), bolt, user, browser.best_proposals(relations))

    @cached_property
    def _models(self) -> Path:
        return self.home / "models" / reading.database_id(self.graph)[:16]

    def _model(self, settings: Settings, relations: Sequence[str] = ()) -> "Model":
        facts = reading.read_facts(self.graph)
        for name in relations:
            facts.relation_id(name)  # a misspelling should not cost a fit
        from kbc.completion.cache import fitted

        return fitted(facts, settings, self._models)[0]
