"""`kbc induce` against known hierarchies: hierarchies.py FOLDER...

A folder has triples.tsv, and is_a.tsv (child, parent) or types.tsv (entity, type), which only score the result.
"""

import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import header, row

from kbc.data.facts import Facts
from kbc.loaders.triples import Reading


def pairs(path):
    return {tuple(line.split("\t")) for line in path.read_text("utf-8").splitlines()}


def edge_f1(hierarchy, true):
    """Over direct pairs of names, for the children that are listed."""
    children = {child for child, _ in true}
    found = {(c.name, hierarchy.by_key[p].name) for c in hierarchy.concepts if c.name in children for p in c.parents}
    return 2 * len(found & true) / (len(found) + len(true))


def concept_f1(hierarchy, typed):
    """Each type's best F1 with any concept, among the entities that have a type; averaged by the type's size."""
    type_of = dict(typed)
    sizes = Counter(kind for _, kind in typed)
    best = Counter()
    for concept in hierarchy.concepts:
        kinds = Counter(type_of[member] for member in hierarchy.whole(concept.key).members if member in type_of)
        best |= {kind: 2 * n / (sizes[kind] + kinds.total()) for kind, n in kinds.items()}
    return sum(best[kind] * n for kind, n in sizes.items()) / sizes.total()


def measure(folder):
    started = time.perf_counter()
    from kbc.ontology.induction import induce

    induced = induce(Facts.from_triples(Reading().triples(folder / "triples.tsv")), False, 2000, 0)
    seconds = time.perf_counter() - started
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    score, key = (edge_f1, "is_a.tsv") if (folder / "is_a.tsv").exists() else (concept_f1, "types.tsv")
    f1 = score(induced.hierarchy, pairs(folder / key))
    return folder.name, score.__name__.replace("_f1", "s"), f1, induced.concepts, round(seconds), f"{memory:.1f}"


if __name__ == "__main__":
    header("data", "scored on", "F1", "concepts", "seconds", "GB")
    for folder in sys.argv[1:]:
        with ProcessPoolExecutor(1) as process:
            row(*process.submit(measure, Path(folder)).result())
