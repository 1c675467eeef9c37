"""Graphs for the tests."""

import random
from dataclasses import replace
from importlib.resources import files

from hypothesis import strategies as st

from kbc.graph.proposals import replace_proposals
from kbc.records import Proposal

SAMPLE_FILE = files("kbc.examples") / "infobox.tsv"
SAMPLE = [tuple(line.split("\t")) for line in SAMPLE_FILE.read_text("utf-8").splitlines()]

small_graphs = st.lists(
    st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("RST"), st.sampled_from("abcdefgh")), min_size=1, max_size=40
)


def taxonomy(species, kept=1.0, families=24, seed=0):
    """Invented species, most of whose names end like their family's. Returns all facts and those kept."""
    rng = random.Random(seed)
    letters = [chr(0x4E00 + 7 * i) for i in range(600)]
    truth = set()
    for i in range(species):
        family = rng.randrange(families)
        ending = letters[family if rng.random() < 0.8 else rng.randrange(families)]
        name = letters[100 + i % 400] + letters[100 + i // 400] + rng.choice(letters[100:]) + ending
        values = {"科": letters[family], "目": letters[50 + family // 3], "门": letters[80 + family // 12]}
        truth |= {(name, relation, f"{value}类{relation}") for relation, value in values.items()}
    return truth, [fact for fact in sorted(truth) if rng.random() < kept]


def write_proposals(base, triples, single_valued=True, relations=None, values=(), properties=()):
    """Put proposals into the graph without fitting a model. Earlier ones are more confident.

    `values` are no nodes, and the relations in `properties` are properties.
    """
    proposals = [
        Proposal(*triple, round(0.99 - 0.05 * i, 2), 0.5, f"reason {i}", single_valued, triple[0], triple[2])
        for i, triple in enumerate(triples)
    ]
    proposals = [replace(p, kind="value", quote=f"[b]{p.tail}[/b]") if p.tail in values else p for p in proposals]
    proposals = [replace(p, kind="property") if p.relation in properties else p for p in proposals]
    return replace_proposals(base.graph, proposals, relations, {"model": "ntn"})


def snapshot(base):
    """Every node and edge with all its labels and properties."""
    nodes = base.graph.read("MATCH (n) RETURN labels(n), properties(n)")
    edges = base.graph.read("MATCH (a)-[e]->(b) RETURN properties(a), type(e), properties(e), properties(b)")
    return sorted(
        repr([sorted(part.items()) if isinstance(part, dict) else part for part in row]) for row in nodes + edges
    )


def stored_facts(base):
    query = """MATCH (h:Entity)-[f]->(t:Entity) WHERE coalesce(f.kbc_kind, 'accepted') = 'accepted'
        RETURN h.key, type(f), t.key"""
    return sorted(map(tuple, base.graph.read(query)))


def rejections(base):
    return sorted(
        map(tuple, base.graph.read("MATCH (h)-[r {kbc_kind: 'rejection'}]->(t) RETURN h.key, r.relation, t.key"))
    )
