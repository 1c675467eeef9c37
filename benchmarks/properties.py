"""Filling hidden properties and edges of property graphs.

properties.py northwind FOLDER          through the command line, on a server of its own
properties.py movies FOLDER             beside LightGBM on the flattened table, neither reading the texts
properties.py table FILE.csv COLUMN...  the same for a table, each of whose rows is a node without edges
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from common import header, private_base, row
from property_graphs import load

from kbc import Settings
from kbc.cache.model_files import ModelFiles
from kbc.completion.completer import Completer
from kbc.data.facts import Facts, no_triples
from kbc.graph.listed_properties import with_listed_properties

BLANKS = ("shippedDate", "shipRegion", "fax")
HIDDEN = 0.2  # of the slots, beside LightGBM


def northwind(folder):
    with private_base() as base:

        def kbc(*words):
            environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
            environment |= {"KBC_HOME": str(base.home), "KBC_BACKGROUND": "0"}
            line = [sys.executable, "-m", "kbc", *words, "--json"]
            return json.loads(subprocess.run(line, env=environment, stdout=subprocess.PIPE, check=True).stdout)

        def proposed(*relations):
            found = kbc("propose", "--dry-run", *(f"--relation={name}" for name in relations))["proposals"]
            return [(p["head"], p["relation"], p["tail"]) for p in found]

        load(base, folder)
        kbc("adopt")
        header("untouched", "count")
        row("proposals for true blanks, by name", len(proposed(*BLANKS)))
        row("all proposals of a plain `propose`", len(proposed()))
        row("suspects of `audit`", len(suspects := kbc("audit")["suspects"]))
        print(*(f"\n{s['head']} {s['relation']} {s['tail']}: {s['reason']}" for s in suspects), "\n")
        hidden, found = _hide_in_northwind(base), proposed()
        header("hidden", "slots", "proposed", "right")
        for name in ("shipCountry", "shipCity", "PURCHASED", *BLANKS):
            own = {(h.rpartition(":")[2], t.rpartition(":")[2]) for h, relation, t in found if relation == name}
            row(name, len(hidden.get(name, ())), len(own), len(own & hidden.get(name, set())))


def _hide_in_northwind(base):
    """By relation, the pairs of an id and a value, or of two ids."""
    rng, orders = random.Random(0), sorted(order for (order,) in base.graph.read("MATCH (o:Order) RETURN o.id"))
    chosen, hidden = "MATCH (o:Order) WHERE o.id IN $ids", {}
    for name in ("shipCountry", "shipCity"):
        query = f"{chosen} WITH o, o.{name} AS value REMOVE o.{name} RETURN toString(o.id), value"
        hidden[name] = set(map(tuple, base.graph.write(query, ids=rng.sample(orders, len(orders) // 10))))
    query = f"{chosen} MATCH (c)-[e:PURCHASED]->(o) DELETE e RETURN c.id, toString(o.id)"
    return hidden | {"PURCHASED": set(map(tuple, base.graph.write(query, ids=rng.sample(orders, 40))))}


def movies(folder):
    nodes, edges, cells = (
        [tuple(line.split("\t")) for line in Path(folder, f"{name}.tsv").read_text("utf-8").split("\n") if line]
        for name in ("nodes", "edges", "properties")
    )
    _compare(nodes, edges, cells, ("IN_GENRE", "birthPlace"))


def table(file, *targets):
    frame = pd.read_csv(file, dtype=str)
    keys = [f"row {i}" for i in np.random.default_rng(0).permutation(len(frame))]  # or a key would tell the class
    cells = [
        (key, *cell) for key, (_, own) in zip(keys, frame.iterrows(), strict=True) for cell in own.dropna().items()
    ]
    _compare([(key, "Row", key) for key in keys], [], cells, targets)


def _compare(nodes, edges, cells, targets):
    """A slot loses all its values, and the best guess is right if it is one of them."""
    rng, hidden = random.Random(0), {}
    for target in targets:
        holders = sorted({head for head, name, _ in edges + cells if name == target})
        hidden[target] = rng.sample(holders, int(HIDDEN * len(holders)))
    slots, truth = {(head, name) for name, heads in hidden.items() for head in heads}, set(edges + cells)
    facts = _facts(nodes, *([fact for fact in own if fact[:2] not in slots] for own in (edges, cells)))
    header("hidden", "slots", "kbc", "LightGBM", "kbc's mean confidence")
    with tempfile.TemporaryDirectory() as folder:
        completer = Completer(facts, Settings(), ModelFiles(Path(folder)))
        for target, heads in hidden.items():
            best = [found.answers[0] for found in completer.predict([(head, target, None) for head in heads], 1)]
            guesses = ([answer.entity for answer in best], _imputed(facts, target, heads))
            right = [np.mean([(h, target, t) in truth for h, t in zip(heads, own, strict=True)]) for own in guesses]
            row(target, len(heads), *right, np.mean([answer.confidence for answer in best]))


def _facts(nodes, edges, cells):
    keys, labels, names = map(list, zip(*sorted(nodes), strict=True))
    kinds, numbers = np.unique(labels, return_inverse=True)
    facts = Facts(keys, names, sorted({name for _, name, _ in edges}), no_triples())
    facts = replace(facts, labels=[[kind] for kind in kinds.tolist()], kinds=numbers)
    return replace(with_listed_properties(replace(facts, triples=facts.distinct(facts.encode(edges))), cells), texts=[])


def _imputed(facts, target, heads):
    """By LightGBM with its default settings. A slot with several values gives a row for each."""
    columns, known = {}, [(h, facts.keys[t]) for h, r, t in facts.triples.tolist() if facts.relations[r] == target]
    for column in facts.properties:
        if column.name == target:
            known = [(h, column.values[code]) for h, code in zip(column.entities, column.codes, strict=True)]
        elif column.is_measured:
            columns[column.name] = pd.Series(column.numbers[column.codes], column.entities)
        elif column.kind == "category":
            columns[column.name] = pd.Series(column.codes, column.entities, "category")
    frame = pd.DataFrame(columns).reindex(range(len(facts.keys)))
    edges = facts.both_ways(facts.triples[facts.triples[:, 1] != facts.relation_ids.get(target)])
    _, neighbour, uses = np.unique(edges[:, 1:], axis=0, return_inverse=True, return_counts=True)
    common = uses[neighbour] >= 20  # LightGBM's smallest leaf
    frame = frame.join(pd.crosstab(edges[common, 0], neighbour[common]).rename(columns=str))
    rows, values = map(list, zip(*known, strict=True))
    trees = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1).fit(frame.iloc[rows], values)
    return trees.predict(frame.iloc[[facts.entity_ids[head] for head in heads]])


if __name__ == "__main__":
    {"northwind": northwind, "movies": movies, "table": table}[sys.argv[1]](*sys.argv[2:])
