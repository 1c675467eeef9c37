"""Facts or sentences -> corpus -> rules -> hierarchy."""

from collections.abc import Iterable

from kbc.data.facts import Facts
from kbc.errors import KbcError
from kbc.loaders.conllu import Sentence
from kbc.ontology.description import describe
from kbc.ontology.from_text import corpus_of_text
from kbc.ontology.from_triples import corpus_of_facts
from kbc.ontology.search import search
from kbc.records import Induced
from kbc.runtime import progress


def induce(source: Facts | Iterable[Sentence], split_compounds: bool, most_concepts: int, seed: int) -> Induced:
    with progress.stage("Collecting patterns"):
        corpus = corpus_of_facts(source) if isinstance(source, Facts) else corpus_of_text(source, split_compounds)
    found = search(corpus, most_concepts, seed)
    hierarchy = describe(found.ontology, corpus)
    if not hierarchy.concepts:
        raise KbcError(
            "No group of nouns shares enough to make a concept, so nothing was written. "
            f"Add more {'text' if corpus.from_text else 'facts'}."
        )
    attributes = {attribute.name for concept in hierarchy.concepts for attribute in concept.attributes}
    return Induced(len(hierarchy.concepts), len(attributes), found.held_out, found.by_frequency, hierarchy)
