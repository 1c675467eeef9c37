"""The reader learns by distant supervision: a span that holds a stored value of its text's subject is right."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbc.data.facts import NEW_VALUES, Array
from kbc.data.habits import Habit
from kbc.data.index import Index
from kbc.data.prose import prose_relations
from kbc.data.texts import hashes_of, tokenised
from kbc.evidence.reader import spans
from kbc.evidence.witness import Citation, Retrieval, Witness, from_votes
from kbc.runtime import progress
from kbc.runtime.memo import cached_method
from kbc.settings import Settings

EPOCHS = 3
MOST_SLOTS = 2500  # of one relation, to train on
MOST_VALUES = 20  # of one slot
FEWEST_FOUND, RARELY = 2, 0.01  # slots whose value is in the text, for a relation to be read; and their least share
MOST_RECENT = 100_000  # slots
STEPS = 1000  # between reports of progress
FEATURES = ("+probability", "+odds", "+share", "times", "length", "rewritten", "no node")


@dataclass
class Read:
    """One value that a text may give, from one span or several."""

    value: str
    answer: int  # an entity, or an id past the last one if the value is no node
    begin: int  # of its best span, in tokens
    end: int
    rewritten: bool  # to follow the relation's habit
    odds: float = 0  # against "not in the text"
    times: int = 0
    probability: float = 0  # against that and all other spans, but for those of the subject's known answers


class SpanReader(Witness):
    name = "reader"
    features = FEATURES
    finds_new_values = True

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        return index.texts.usable

    def fit(self, fresh: Array | None) -> None:
        if fresh is not None and len(fresh) < 0.02 * len(self.index.triples):
            return
        rng = np.random.default_rng(self.settings.seed)
        slots, gold = self._examples(rng)
        # About one row for each feature that is ever updated.
        size = 1 << int(np.clip(np.log2(1 + 80 * len(slots)), 12, 20))
        weights, squares = np.zeros((2, size, spans.CHANNELS), np.float32)
        order = np.concatenate([rng.permutation(len(slots)) for _ in range(1 if self.settings.quick else EPOCHS)])
        starts = np.searchsorted(gold[:, 0], np.arange(len(slots) + 1))
        for start in progress.track("Training the reader", range(0, len(order), STEPS)):
            spans.train(self._context, weights, squares, slots, gold, starts, order[start : start + STEPS])
        self.state.update(weights=weights, relations=np.unique(slots[:, 1]).tolist())

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        ids = np.full((len(subjects), spans.KEPT + 1), -1, np.int32)
        values = np.zeros((*ids.shape, len(FEATURES)), np.float32)
        if len(self._recent) > MOST_RECENT:
            self._recent.clear()
        for i, (total, reads) in enumerate(self._reads(relation, subjects)):
            self._recent[int(subjects[i]), relation] = reads
            for j, read in enumerate(reads):
                absent = read.answer >= self.index.entities or not self.index.present[read.answer]
                ids[i, j] = read.answer
                values[i, j] = (
                    read.probability,
                    np.log1p(100 * read.odds),
                    read.odds / total,
                    read.times,
                    read.end - read.begin,
                    read.rewritten,
                    absent,
                )
        return from_votes(ids, values, self.index.facts.width, spans.KEPT)

    def reads(self, relation: int) -> bool:
        """Whether the texts were found to state the relation's values."""
        return relation in self.state["relations"]

    def read(self, subject: int, relation: int, answer: int) -> Read | None:
        if (reads := self._recent.get((subject, relation))) is None:
            reads = self._reads(relation, np.array([subject], np.int32))[0][1]
        return next((read for read in reads if read.answer == answer), None)

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        if not (read := self.read(subject, relation, answer)):
            return []
        quote = self.index.texts.quote(subject, read.begin, read.end)
        # A value that the text is fairly sure to state is the best reason that there is.
        return [Citation(f"its text gives {read.value}: “{quote.text}”", min(1.0, 2 * read.probability), quote=quote)]

    @cached_property
    def _recent(self) -> dict[tuple[int, int], list[Read]]:
        """By slot. Naming and citing a candidate come soon after retrieving it."""
        return {}

    @cached_property
    def _context(self) -> spans.Context:
        texts, titles = self.index.texts, tokenised(self.index.facts.relations)
        return spans.Context(texts.tokens, texts.mentions, texts.name_of, texts.named, self.index.adjacency, titles)

    @cached_method(10_000)
    def _habit(self, relation: int) -> Habit:
        return Habit.of(self.index, relation)

    def _examples(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Rows of (subject, relation, how many values), and the spans of those values as `spans.find` gives them."""
        index, names = self.index, self.index.facts.names
        described = index.triples[index.texts.lengths[index.triples[:, 0]] > 0]
        counts = np.bincount(described[:, 1], minlength=index.relations // 2)
        counts[prose_relations(index.facts)] = 0
        slots, forms, values, ends = [], [], [], [0]
        for relation in np.flatnonzero(counts >= FEWEST_FOUND).tolist():
            habit, subjects = self._habit(relation), np.unique(index.pairs(relation)[0])
            for subject in rng.permutation(subjects[index.texts.lengths[subjects] > 0])[:MOST_SLOTS].tolist():
                answers = index.answers(subject, relation)[:MOST_VALUES].tolist()
                for answer in answers:
                    forms += (own := [names[answer], *habit.other_forms(names[answer])])
                    values += [answer] * len(own)
                slots.append((subject, relation, len(answers)))
                ends.append(len(forms))
        rows = np.array(slots, np.int32).reshape(-1, 3)
        gold = spans.find(
            index.texts.tokens, rows[:, 0].copy(), (np.array(ends), hashes_of(forms)), np.array(values, np.int32)
        )
        tried, found = (np.bincount(own[:, 1], minlength=len(counts)) for own in (rows, rows[np.unique(gold[:, 0])]))
        kept = (found >= np.maximum(FEWEST_FOUND, RARELY * tried))[rows[:, 1]]
        gold = gold[kept[gold[:, 0]]]
        gold[:, 0] = (kept.cumsum() - 1)[gold[:, 0]]
        return rows[kept], gold

    def _reads(self, relation: int, subjects: Array) -> list[tuple[float, list[Read]]]:
        """For each subject, the total odds of all spans, and the likeliest values."""
        if not self.reads(relation):
            return [(0, [])] * len(subjects)
        texts, habit = self.index.texts, self._habit(relation)
        places, odds, totals = spans.best_spans(self._context, self.state["weights"], relation, subjects)
        question, column = np.nonzero(odds)
        order = np.lexsort((-odds[question, column], question))
        question, column = question[order], column[order]
        found = list(
            zip(question.tolist(), places[question, column].tolist(), odds[question, column].tolist(), strict=True)
        )
        written = [texts.span(subjects[i], *place) for i, place, _ in found]
        values, entities = self._values(relation, written, [habit.applied(text) for text in written])
        by_question: dict[int, dict[object, Read]] = defaultdict(dict)
        for (i, (begin, end), own_odds), text, value, entity in zip(found, written, values, entities, strict=True):
            read = by_question[i].setdefault(
                value if entity < 0 else entity, Read(value, entity, begin, end, value != text)
            )
            read.odds, read.times = read.odds + own_odds, read.times + 1
        return [
            (totals[i], self._numbered(subject, relation, totals[i], [*by_question[i].values()]))
            for i, subject in enumerate(subjects.tolist())
        ]

    def _values(self, relation: int, written: list[str], habitual: list[str]) -> tuple[list[str], list[int]]:
        """Each span's value, and its node or -1. A span is rewritten unless the relation has it as it stands."""
        index = self.index
        uses = index.counts(index.inverse(relation))
        as_written, as_habitual = map(index.texts.entities_named, (written, habitual))
        values, entities = [], []
        for i, named in enumerate(as_written):
            stands = len(named) and uses[named].any()
            values.append(written[i] if stands else habitual[i])
            namesakes = (named if stands else as_habitual[i]).tolist()
            entities.append(max(namesakes, key=lambda entity: (uses[entity], index.degree[entity]), default=-1))
        return values, entities

    def _numbered(self, subject: int, relation: int, total: float, reads: list[Read]) -> list[Read]:
        """With their probabilities, and ids for as many values that are no nodes as there is room for."""
        if not reads:
            return reads
        known = set(self.index.answers(subject, relation).tolist())
        rivals = 1 + max(0, total - sum(read.odds for read in reads if read.answer in known))
        # Accepting a value that is another node's key, as 1998 may be, would lead to that node.
        new = [read for read in reads if read.answer < 0 and read.value not in self.index.facts.entity_ids]
        for number, read in enumerate(new[:NEW_VALUES]):
            read.answer = self.index.entities + number
        for read in reads:
            read.probability = read.odds / (rivals + read.odds * (read.answer in known))
        return [read for read in reads if read.answer >= 0]
