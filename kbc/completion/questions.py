"""What `predict` and `explain` share: a user's names become entities."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kbc.data.facts import Array, Facts
from kbc.data.index import Index
from kbc.data.sources import VALUE_KEY
from kbc.data.texts import FEWEST_TEXTS
from kbc.errors import KbcError
from kbc.ranking.pipeline import Pipeline
from kbc.records import Question
from kbc.runtime.wording import some

FEW = 100  # questions, up to which an unknown name is compared with all the known ones


def resolve(facts: Facts, questions: Sequence[Question], properties: Container[str] = ()) -> list[Question]:
    """With keys. An entity may be given by its key, as Label:key, or by its name if no other has it.

    The tails of `properties` are values, and stay as they are.
    """
    for head, relation, tail in questions:
        if head is None and tail is None:
            raise KbcError(
                f"Both ends of a question about {relation} are open. Give its head or its tail; "
                "`kbc propose` answers for all gaps."
            )
    tails = {tail for _, relation, tail in questions if relation not in properties}
    others = {end for end in tails | {head for head, _, _ in questions} if end} - facts.entity_ids.keys()
    key_of: dict[str | None, str | None] = {}
    for text, keys in _going_by(facts, others).items():
        if len(keys) > 1:
            raise KbcError(f"{len(keys)} entities go by {text}. Give one of their keys: {some(keys)}.")
        key_of[text] = keys[0]
    return [
        (key_of.get(head, head), relation, tail if relation in properties else key_of.get(tail, tail))
        for head, relation, tail in questions
    ]


def _going_by(facts: Facts, texts: set[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for entity, key in enumerate(facts.keys if texts else ()):
        aliases = [facts.names[entity]]
        if facts.labels:
            labels = facts.labels[facts.kinds[entity]]
            prefix, _, rest = key.partition(":")
            value = rest if rest and prefix in labels else key
            aliases += [value, *(f"{label}:{value}" for label in labels)]
        for text in texts.intersection(aliases):
            found[text].append(key)
    return found


def with_unseen(pipeline: Pipeline, questions: Sequence[Question], texts: Mapping[str, str] | None = None) -> Pipeline:
    """With an entity for each name that it has never seen, and with these texts."""
    known = pipeline.index.facts
    facts = known.with_entities(end for head, _, tail in questions for end in (head, tail) if end is not None)
    if texts:
        if not pipeline.ensemble.reader:
            raise KbcError(
                f"To read a text, the ensemble must first learn from at least {FEWEST_TEXTS} texts in the graph. "
                "Add them with `kbc import --texts FILE`, or leave the text out."
            )
        facts = facts.with_texts(texts)
    return pipeline if facts is known else pipeline.with_index(Index(facts))


def without(pipeline: Pipeline, triples: Array) -> Pipeline:
    """With these stored facts hidden from the rules. Embeddings cannot forget them."""
    index = pipeline.index
    kept = index.triples[~index.facts.among(index.triples, triples)]
    return pipeline.with_index(index.with_triples(kept)) if 0 < len(kept) < len(index.triples) else pipeline


def unseen_notes(facts: Facts, questions: Sequence[Question], described: Container[str] = ()) -> list[str | None]:
    """For each question, a note on a name that the graph lacks, which may be a misspelling."""
    nodes = ([end for end in (head, tail) if end and not end.startswith(VALUE_KEY)] for head, _, tail in questions)
    unknown = ([end for end in ends if end not in facts.entity_ids] for ends in nodes)
    known = facts.names if len(questions) <= FEW else []
    return [_never_seen(ends[0], known, ends[0] in described) if ends else None for ends in unknown]


def _never_seen(name: str, known: Sequence[str], described: bool) -> str:
    slips = min(len(name) // 3, 1 + len(name) // 12)
    close = process.extractOne(name, known, scorer=OSA.distance, processor=str.casefold, score_cutoff=slips)
    basis = "its name and text" if described else "its name alone"
    return f"{name} was never seen: judged by {basis}" + (f"; the graph has {close[0]}" if close else "")
