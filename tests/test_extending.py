"""A new format or witness is its own code and one entry in a list, as the manual says."""

import sys
from types import SimpleNamespace

import numpy as np
from graphs import stored_facts, taxonomy

from kbc import Settings
from kbc.completion.explanations import explain
from kbc.completion.model import Model
from kbc.data.facts import Facts
from kbc.evidence import ensemble, witness
from kbc.loaders import formats
from kbc.loaders.source import Part


def read_arrows(source):
    part = Part(str(source.path), "arrows")
    part.exact += [(n, *line.split(" -> ")) for n, line in enumerate(source.text.splitlines(), 1)]
    return [part]


def test_a_format(base, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kbc.loaders.arrows", SimpleNamespace(read_arrows=read_arrows))
    monkeypatch.setitem(formats.FORMATS, "arrows", formats.Format("arrows:read_arrows", suffixes=(".arrows",)))
    (tmp_path / "facts.arrows").write_text("云南松 -> 科 -> 松科", "utf-8")
    base.import_files(tmp_path / "facts.arrows")
    assert stored_facts(base) == [("云南松", "科", "松科")]


class Popularity(witness.Witness):
    name = "popularity"
    features = ("+share",)

    def retrieve(self, relation, subjects):
        uses = self.index.counts(self.index.inverse(relation))
        retrieved = np.full((len(subjects), 1), uses.argmax())
        return witness.Retrieval(retrieved, lambda candidates: (uses[candidates] / uses.sum()).astype("f")[..., None])

    def cite(self, subject, relation, answer):
        return [witness.Citation("it is popular", 0.1)]


def test_a_witness(monkeypatch):
    monkeypatch.setattr(ensemble, "ENSEMBLE", [*ensemble.ENSEMBLE, Popularity])
    truth, kept = taxonomy(species=100, kept=0.8, families=6)
    explanation = explain(Model.fit(Facts.from_triples(kept), Settings(quick=True)), min(truth - set(kept)))
    (own,) = (item for item in explanation.evidence if item.witness == "popularity")
    assert own.text == "it is popular"
    assert own.contribution != 0
