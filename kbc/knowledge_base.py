"""The Python API: one short method for each command.

Numeric modules are imported lazily, so the commands that fit nothing start without torch.
"""

import dataclasses
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, Self

import neo4j
lazy import pandas

from kbc import records
from kbc.cache.model_store import ModelStore
from kbc.data.hierarchy import Hierarchy
from kbc.errors import KbcError
from kbc.evaluation.report import Evaluation
from kbc.graph import (
    adoption,
    browser,
    deciding,
    importing,
    lock,
    ontology,
    proposals,
    reading,
    removing,
    runs,
    status,
    undo,
)
from kbc.graph.connection import Connection
from kbc.graph.server import PrivateServer
from kbc.records import Triple
from kbc.runtime import distributed, progress, storage
from kbc.settings import Request, Settings
lazy from kbc.evaluation import plots
lazy from kbc.evaluation.measure import evaluate
lazy from kbc.evaluation.splits import Split
lazy from kbc.graph.listed_properties import with_listed_properties
lazy from kbc.loaders import exports, proposal_sheets
lazy from kbc.loaders.benchmark import read_benchmark, read_texts
lazy from kbc.loaders.descriptions import given_descriptions
lazy from kbc.loaders.listings import read_decided_sheet, read_decisions, read_removals
lazy from kbc.loaders.objects import read_objects
lazy from kbc.loaders.sentences import read_sentences
lazy from kbc.loaders.text import read_corpus
lazy from kbc.loaders.triples import Reading
lazy from kbc.loaders.vectors import write_vectors
lazy from kbc.models.language_model import train_vectors

PathLike = str | os.PathLike[str]
type Listed = Iterable[Triple | records.Proposal | records.Suspect] | pandas.DataFrame | PathLike
DEFAULTS = Settings()


class KnowledgeBase:
    """Works on the caller's driver, else on the server that NEO4J_URI names, else on a private one.

    `home` holds the private store and the models. Nothing connects or starts until it is needed.
    """

    def __init__(
        self, driver: neo4j.Driver | None = None, database: str | None = None, home: PathLike | None = None
    ) -> None:
        if not isinstance(driver, neo4j.Driver | None):
            raise KbcError("Give a driver, as from neo4j.GraphDatabase.driver(uri, auth=...), or set NEO4J_URI.")
        self.home = Path(home) if home else storage.home()
        self._driver, self._database = driver, database
        self.private = driver is None and not os.environ.get("NEO4J_URI")
        self._encoder: str | None = None  # for settings that name none
        self._models = ModelStore(lambda: self.graph, self.home)

    @classmethod
    def for_demo(cls) -> Self:
        """The demo's own store, whatever NEO4J_URI says. Its models download no encoder unless one is named."""
        base = cls(home=storage.home() / "demo")
        base.private, base._encoder = True, "none"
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
            graph = Connection.of_driver(self._driver, self._database)
        elif self.private:
            graph = Connection.to_private_server(self.home, self._database)
        else:
            graph = Connection.from_environment(self._database)
        try:
            lock.check_format(graph)
        except KbcError:
            if not self._driver:
                graph.driver.close()
            raise
        return graph

    @classmethod
    def demo(cls, settings: Settings = DEFAULTS) -> records.Proposed:
        """Import the model-written sample, induce its concepts and propose what it lacks, in the demo's store."""
        examples = files("kbc.examples")
        with (
            cls.for_demo() as demo,
            as_file(examples / "infobox.tsv") as sample,
            as_file(examples / "texts.tsv") as texts,
        ):
            demo.import_files(sample, texts=texts)
            demo.induce()
            return demo.propose(settings=settings)

    def import_files(
        self,
        *paths: PathLike,
        names: PathLike | None = None,
        texts: PathLike | None = None,
        encoding: str | None = None,
        format: str | None = None,
        columns: Sequence[str] = (),
        split_lists: bool = True,
        separator: str | None = None,
        split_at: str | None = None,
        sheets: Sequence[str] = (),
        dry_run: bool = False,
        replace: bool = False,
    ) -> records.Imported:
        """Every file is read before anything is written. With `replace`, the slots that they fill lose other values."""
        source = Reading(encoding, format, columns, split_lists, separator=separator, split_at=split_at, sheets=sheets)
        if names:
            source.add_names(Path(names))
        if texts:
            source.add_texts(Path(texts))
        given = dict(source.names)
        for path in progress.track("Reading files", paths):
            source.add_file(Path(path))
        return self._import(source, given, [Path(path).name for path in paths], replace, dry_run)

    def import_triples(
        self,
        data: Iterable[Triple] | pandas.DataFrame = (),
        names: Mapping[str, str] | None = None,
        columns: Sequence[str] = (),
        dry_run: bool = False,
        replace: bool = False,
        texts: Mapping[str, str] | pandas.Series | pandas.DataFrame | None = None,
    ) -> records.Imported:
        """From an iterable of (head, relation, tail), or a pandas DataFrame of triples or with a column a relation."""
        source = Reading(split_lists=True, names={str(key): str(name) for key, name in (names or {}).items()})
        given = dict(source.names)
        if texts is not None:
            source.add(given_descriptions(texts))
        source.add(read_objects(data, columns))
        return self._import(source, given, [], replace, dry_run)

    def remove(self, triples: Listed, dry_run: bool = False) -> records.Removed:
        """Take out stored edges, or those that a file lists. Their ends are keys, or names that fit one fact."""
        listed = read_removals(Path(triples)) if isinstance(triples, str | os.PathLike) else _triples(triples)
        return removing.remove_facts(self.graph, listed, dry_run)

    def adopt(
        self,
        keys: Mapping[str, str | None] | None = None,
        names: Mapping[str, str] | None = None,
        ignore: Collection[str] = (),
    ) -> records.Adopted:
        """Work on your own nodes, in place. Each label maps to its key property, and to its name's.

        kbc chooses what is not given, the labels too. `ignore` lists properties, edge types and labels to leave out.
        """
        return adoption.adopt(self.graph, keys or {}, names or {}, [ignore] if isinstance(ignore, str) else ignore)

    def status(self) -> records.Status:
        return status.read_status(self.graph, self._models.model_age())

    def train(self, settings: Settings = DEFAULTS, refit: bool = False) -> records.Trained:
        return self._models.train(self._completed(settings), refit)

    def propose(
        self,
        *relations: str,
        precision: float = 0.9,
        min_confidence: float | None = None,
        dry_run: bool = False,
        settings: Settings = DEFAULTS,
    ) -> records.Proposed:
        """Replace the undecided proposals of these relations, or of all."""
        result = self._models.propose(Request(relations, precision, min_confidence), self._completed(settings), dry_run)
        return result if distributed.launched_rank() else proposals.writable(self.graph, result)

    def predict(
        self,
        questions: Iterable[records.Question],
        top: int = 10,
        settings: Settings = DEFAULTS,
        texts: Mapping[str, str] | None = None,
    ) -> list[records.Prediction]:
        """Each question is (head, relation, tail), with None for the open end, if there is one.

        `texts` describe the names that are asked about, in place of any stored description.
        """
        return self._models.predict(_triples(questions), top, self._completed(settings), texts or {})

    def explain(self, head: str, relation: str, tail: str, settings: Settings = DEFAULTS) -> records.Explanation:
        return self._models.explain((str(head), relation, str(tail)), self._completed(settings))

    def audit(self, top: int = 20, settings: Settings = DEFAULTS) -> records.Audit:
        return self._models.audit(top, self._completed(settings))

    def proposals(self, *relations: str, min_confidence: float = 0) -> list[records.Proposal]:
        """The undecided proposals, most confident first."""
        return proposals.undecided(self.graph, relations, min_confidence)

    def keys_of(self, head: str, relation: str, tail: str) -> Triple:
        """Of the undecided proposal whose ends have these keys, or else these names."""
        return proposals.keys_of(self.graph, head, relation, tail)

    def names_of(self, head: str, relation: str, tail: str) -> Triple:
        """The same triple with names in place of keys, where a name fits just one node."""
        return proposals.by_names(self.graph, (head, relation, tail))

    def accept(self, triples: Listed, one_by_one: bool = False) -> records.Decided:
        """Only what a person has checked `one_by_one` becomes evidence for later proposals."""
        return deciding.decide(self.graph, self._proposed(triples), deciding.REVIEW if one_by_one else deciding.BULK)

    def reject(self, triples: Listed) -> records.Decided:
        return deciding.decide(self.graph, self._proposed(triples), deciding.REJECT)

    def decide(self, path: PathLike) -> records.DecidedSheet:
        """Accept, reject and correct in one run, by the `verdict` and `correction` columns of an export."""
        return deciding.decide_each(self.graph, *read_decided_sheet(Path(path), self.proposals()), Path(path).name)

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
        with progress.stage("Loading torch"):
            from kbc.ontology.induction import induce

        result = induce(source, split_compounds, most_concepts, seed)
        if dry_run:
            return result
        settings = {"files": [Path(path).name for path in text], "split_compounds": split_compounds, "seed": seed}
        run = ontology.replace_ontology(self.graph, result.hierarchy, bool(text), settings)
        return dataclasses.replace(result, run=run)

    def concepts(self) -> Hierarchy:
        return ontology.read_hierarchy(self.graph)

    def evaluate(
        self,
        data: PathLike | None = None,
        plot: PathLike | None = None,
        overwrite: bool = False,
        settings: Settings = DEFAULTS,
        texts: PathLike | None = None,
        properties: PathLike | None = None,
    ) -> Evaluation:
        """On a benchmark folder, which needs no server, or else on a split of the graph or its first shard.

        The rows of key and text in `texts` describe the entities, in place of stored texts. Those of key, property and
        value in `properties` go with a benchmark folder.
        """
        if properties and not data:
            raise KbcError("--properties goes with --data. A graph's own properties are read from its nodes.")
        if plot and storage.check_new(Path(plot), overwrite).suffix.lower() != ".svg":
            raise KbcError(f"Plots are SVG, whose text shows in any script. Name the file {Path(plot).stem}.svg.")
        if data:
            split = Split.of_benchmark(read_benchmark(Path(data), Path(texts) if texts else None))
            if properties:
                split = split.with_properties(with_listed_properties(split.train, Reading().triples(Path(properties))))
        else:
            facts, settings = self._models.first_shard(settings)
            facts = facts.with_texts(read_texts(Path(texts), facts.keys)) if texts else facts
            split = Split.of_graph(facts, settings.seed)
        evaluation = evaluate(split, self._completed(settings))
        if plot:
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
        path = storage.check_new(Path(output), overwrite)
        lines = [line for source in corpus for line in read_corpus(Path(source))]
        words, vectors = train_vectors(lines, dimension, min_count, settings)
        with storage.replacing(path, private=False) as file:
            write_vectors(file, words, vectors)
        return len(words)

    def runs(self) -> list[records.Run]:
        return runs.list_runs(self.graph)

    def undo(self, run: str | None = None, dry_run: bool = False) -> records.Undo:
        """Take back a run, by default the latest."""
        return undo.plan_undo(self.graph, run) if dry_run else undo.undo(self.graph, run)

    def query(self, cypher: str) -> list[dict[str, Any]]:
        return reading.run_read_only(self.graph, cypher)

    def export(
        self,
        path: PathLike,
        what: str = "facts",
        overwrite: bool = False,
        relations: Sequence[str] = (),
        min_confidence: float = 0,
    ) -> int:
        """Write the "facts", the undecided "proposals" or the "ontology". Returns the number of edges."""
        if what != "proposals" and (relations or min_confidence):
            raise KbcError("Only proposals can be limited by relation or confidence. Add --what proposals.")
        file = storage.check_new(Path(path), overwrite)
        exports.check_format(file)
        match what:
            case "facts":
                return exports.write_facts(file, reading.read_facts(self.graph, longest_text=None))
            case "proposals":
                chosen = [relations] if isinstance(relations, str) else relations
                return proposal_sheets.write_proposals(file, self.proposals(*chosen, min_confidence=min_confidence))
            case "ontology":
                return exports.write_ontology(file, self.concepts())
        raise KbcError(f"Cannot export {what!r}. Choose facts, proposals or ontology.")

    def browse(self, *relations: str) -> str:
        """A link that opens Neo4j Browser with a query for the best proposals filled in."""
        return browser.link(self.graph, self.server if self.private else None, relations)

    def browser_files(self, favourites: PathLike | None = None, overwrite: bool = False) -> tuple[Path, Path | None]:
        """To drop on Browser's window: the saved queries, and the style unless logging in applies it."""
        queries = storage.check_new(Path(favourites), overwrite) if favourites else self.home / "kbc-queries.zip"
        return browser.write_files(self.graph, self.private, queries, self.home / "kbc-style.grass")

    def _completed(self, settings: Settings) -> Settings:
        return dataclasses.replace(settings, encoder=settings.encoder or self._encoder)

    def _proposed(self, triples: Listed) -> list[Triple]:
        if not isinstance(triples, str | os.PathLike):
            return _triples(triples)
        return read_decisions(Path(triples), self.proposals())

    def _import(
        self, source: Reading, names: dict[str, str], files: list[str], replace: bool, dry_run: bool
    ) -> records.Imported:
        as_read, texts = source.facts(), source.details["text"]
        if not (len(as_read.triples) or ((names or texts) and not files)):
            raise KbcError("The input holds no facts. Import a file of nodes together with their relationships.")
        done = importing.import_facts(self.graph, as_read.in_order(), names, texts, files, replace, dry_run)
        present, sample = len(as_read.triples) - done.added, as_read.decode(as_read.triples[:5])
        changed = done.removed, done.renamed, done.texts, done.unmatched
        return records.Imported(
            done.added, present, source.skipped, source.notes + done.notes, sample, done.run, *changed
        )


def _triples(items: Any) -> list[Any]:
    """As text, from tuples or lists, from records such as proposals, or from a DataFrame of those."""
    rows = items.itertuples(index=False) if hasattr(items, "itertuples") else items
    rows = rows if isinstance(rows, Iterable) else [rows]
    found = [(row.head, row.relation, row.tail) if hasattr(row, "relation") else row for row in rows]
    if any(not isinstance(row, Collection) or isinstance(row, str | Mapping) or len(row) != 3 for row in found):
        raise KbcError("Give a list of (head, relation, tail), such as [('云南松', '门', '裸子植物门')].")
    return [tuple(None if end is None else str(end) for end in row) for row in found]
