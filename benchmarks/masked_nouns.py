"""POM beside simpler ways to guess a masked noun: masked_nouns.py FILE...

A file is CoNLL-U. A folder is the Penn Treebank's dependency sample. A tenth of the passages are the test; all
contestants share one vocabulary, and see the same slots and patterns of the rest.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from common import header, row
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack

from kbc.loaders.conllu import Word
from kbc.loaders.sentences import read_sentences
from kbc.ontology import moves
from kbc.ontology.fitting import fit
from kbc.ontology.from_text import corpus_of_text
from kbc.ontology.likelihood import Likelihood, offsets_of
from kbc.ontology.rules import Rules
from kbc.ontology.search import search, split
from kbc.ontology.sparse import distinct, incidence, links_of

TUNED_ON = 2500


def penn_sentences(folder):
    """Its arcs have no labels, so they are guessed from tags and word order."""
    tags = {"NN": "NOUN", "NNS": "NOUN", "NNP": "PROPN", "NNPS": "PROPN", "CD": "NUM"}
    for block in "\n".join(path.read_text() for path in sorted(folder.glob("*.dp"))).split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines() if line.strip()]
        words = []
        for i, (form, tag, head) in enumerate(rows):
            above = rows[int(head) - 1][1] if int(head) else ""
            before = i < int(head) - 1
            if above.startswith("NN") and before:
                arc = {"NN": "compound", "JJ": "amod", "CD": "nummod"}.get(tag[:2], "dep")
            elif above in ("IN", "TO") and tag.startswith("NN"):
                arc = "pobj"
            else:
                arc = ("nsubj" if before else "obj") if above[:2] in ("VB", "MD") and tag[:2] == "NN" else "dep"
            words.append(Word(form, tags.get(tag, "X"), int(head) - 1, arc))
        yield words


def measured(logits_of, test):
    """Mean log-probability, and MRR with ties at their expected rank."""
    total = np.zeros(2)
    for start in range(0, len(test.nouns), 2000):
        part = slice(start, start + 2000)
        logits = torch.as_tensor(logits_of(part)).log_softmax(dim=1).numpy()
        true = np.take_along_axis(logits, test.nouns[part, None], axis=1)
        total += true.sum(), (2 / ((logits > true).sum(axis=1) + (logits >= true).sum(axis=1) + 1)).sum()
    return total / len(test.nouns)


def with_partners(train, test):
    """Each slot's unary patterns, and its pairwise ones with the noun on the other side."""
    pairs = np.concatenate([train.pairs, test.pairs])
    kinds, kind = distinct(np.column_stack([2 * pairs[:, 1] + pairs[:, 2], pairs[:, 3]]))
    return [
        hstack([c.unary, incidence(np.column_stack([c.pairs[:, 0], own]), (len(c.nouns), len(kinds)))], format="csr")
        for c, own in zip((train, test), np.split(kind, [len(train.pairs)]), strict=True)
    ]


def smoothed_counts(train, test, discount, prior, power, sharing):
    """A product of each pattern's discounted counts, backed off to frequency, and tempered for their overlap."""
    seen, asked = with_partners(train, test)
    chance = offsets_of(train) / offsets_of(train).sum()
    counts = seen.T @ incidence(
        np.column_stack([np.arange(len(train.nouns)), train.nouns]), (seen.shape[0], len(chance))
    )
    counts = counts.tocoo()
    reserved = prior + discount * np.bincount(counts.row, minlength=counts.shape[0])
    lifts = np.log1p((counts.data - discount) / (reserved[counts.row] * chance[counts.col]))
    lifts = csr_array((lifts.astype(np.float32), (counts.row, counts.col)), shape=counts.shape)
    asked = asked.multiply(np.diff(lifts.indptr) > 0).tocsr()
    weights = power / asked.sum(axis=1).clip(min=1) ** sharing
    return lambda part: np.log(chance) + (asked[part] @ lifts).toarray() * weights[part, None]


def tuned_counts(train):
    """Its four constants, from the slots that POM's search holds out."""
    inner, held = split(train, 0)
    held = held.where(np.random.default_rng(0).permutation(len(held.nouns)) < TUNED_ON)
    start = np.array([0.7, 1, 0.7, 0.3])
    return minimize(
        lambda x: -measured(smoothed_counts(inner, held, *x), held)[0],
        start,
        method="Nelder-Mead",
        bounds=[(0, 0.999), (0.01, 1000), (0.1, 2), (0, 1)],
        options={"maxfev": 70, "initial_simplex": start + np.vstack([0 * start, np.diag([0.15, 5, 0.2, 0.2])])},
    ).x


def flattened(ontology):
    """Every noun linked straight to every concept that it inherits from."""
    links = links_of(ontology.strengths)
    links = links[links[:, 0] != links[:, 1]]
    return replace(ontology, parents=Rules.of(links, ontology.strengths[links[:, 0], links[:, 1]]))


def compare(path):
    corpus = corpus_of_text(penn_sentences(path) if path.is_dir() else read_sentences(path))
    train, test = split(corpus, 1)
    started, offsets = time.perf_counter(), offsets_of(train)
    found = search(train, 2000, 0)
    seconds = round(time.perf_counter() - started)

    def of_model(ontology):
        scores = Likelihood(ontology, test, offsets).slot_scores()
        return *measured(lambda part: scores[part].toarray() + np.log(offsets), test), ontology.edges

    frequency = measured(lambda part: np.tile(np.log(offsets), (len(test.nouns[part]), 1)), test)
    row(path.name, "noun frequency", *frequency, "", "")
    row("", "smoothed pattern counts", *measured(smoothed_counts(train, test, *tuned_counts(train)), test), "", "")
    # Both get one more fit, so that neither has pruned for longer.
    flat, nested = (moves.prune(fit(o, train, found.l1, 20)) for o in (flattened(found.ontology), found.ontology))
    row("", "flat POM", *of_model(flat), "")
    row("", "POM", *of_model(nested), seconds)


if __name__ == "__main__":
    header("text", "model", "log pseudo-likelihood", "MRR", "edges", "seconds")
    for name in sys.argv[1:]:
        compare(Path(name))
