"""The candidate's name in the subject's text, and the subject's name in the candidate's."""

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.texts import Mentions
from kbc.evidence.witness import Citation, Retrieval, Witness
from kbc.runtime.kernels import Rows, kernel
from kbc.settings import Settings

RETRIEVED = 48  # in each direction
FEATURES = (
    "+either", "+early", "+whole", "+times", "+length", "+unique",
    "+early reversed", "+whole reversed", "+unique reversed", "candidate has a text",
)  # fmt: skip
EITHER, EARLY, WHOLE, TIMES, LENGTH, UNIQUE, EARLY_REVERSED, WHOLE_REVERSED, UNIQUE_REVERSED, DESCRIBED = range(
    len(FEATURES)
)


class MentionWitness(Witness):
    name = "mentions"
    features = FEATURES

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        return index.texts.usable

    def prepare(self) -> None:
        _ = self.index.texts.mentioning

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        index, texts = self.index, self.index.texts
        is_value = index.counts(index.inverse(relation)) > 0
        retrieved = _retrieved(texts.mentions, texts.name_of, texts.named, texts.mentioning, is_value, subjects)
        return Retrieval(
            retrieved, lambda ids: _described(texts.mentions, texts.name_of, texts.named, texts.lengths, subjects, ids)
        )

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        texts, names = self.index.texts, self.index.facts.names
        mentions = texts.mentions
        for owner, other in ((subject, answer), (answer, subject)) if subject != answer else ():
            own = slice(*mentions.starts[owner : owner + 2])
            if len(found := np.flatnonzero((mentions.names[own] == texts.name_of[other]) & (mentions.whole[own] > 0))):
                quote = texts.quote(owner, mentions.begins[own][found[0]], mentions.ends[own][found[0]])
                return [
                    Citation(f"the text of {names[owner]} mentions {names[other]}: “{quote.text}”", 0.55, quote=quote)
                ]
        return []


@kernel
def _retrieved(
    mentions: Mentions, name_of: Array, named: Rows, mentioning: Rows, is_value: Array, subjects: Array
) -> Array:
    """The relation's own values go first, where there is not room for all."""
    found = np.full((len(subjects), 2, RETRIEVED), -1, np.int32)
    seen = np.zeros(len(name_of), np.int32)
    for i, subject in enumerate(subjects):
        n = m = 0
        for wanted in (True, False):
            for mention in range(mentions.starts[subject], mentions.starts[subject + 1]):
                name = mentions.names[mention]
                for entity in named[1][named[0][name] : min(named[0][name + 1], named[0][name] + RETRIEVED)]:
                    if (
                        n < RETRIEVED
                        and seen[entity] <= i
                        and is_value[entity] == wanted
                        and (wanted or mentions.whole[mention])
                    ):
                        found[i, 0, n], seen[entity] = entity, i + 1
                        n += 1
        for entity in mentioning[1][mentioning[0][name_of[subject]] : mentioning[0][name_of[subject] + 1]]:
            if m == RETRIEVED:
                break
            if seen[entity] <= i:
                found[i, 1, m], seen[entity] = entity, i + 1
                m += 1
    return found.reshape(len(subjects), -1)


@kernel
def _described(
    mentions: Mentions, name_of: Array, named: Rows, lengths: Array, subjects: Array, candidates: Array
) -> Array:
    found = np.zeros((*candidates.shape, DESCRIBED + 1), np.float32)
    by_name = np.zeros((len(named[0]), LENGTH + 1), np.float32)
    for i, subject in enumerate(subjects):
        own = range(mentions.starts[subject], mentions.starts[subject + 1])
        for mention in own:
            row = by_name[mentions.names[mention]]
            row[EARLY] = max(row[EARLY], _earliness(mentions.begins[mention]))
            row[WHOLE], row[TIMES] = max(row[WHOLE], mentions.whole[mention]), row[TIMES] + 1
            row[LENGTH] = mentions.ends[mention] - mentions.begins[mention]
        for j, candidate in enumerate(candidates[i]):
            if candidate < 0:
                continue
            row, name = found[i, j], name_of[candidate]
            for feature in range(LENGTH + 1):
                row[feature] = by_name[name, feature]
            row[UNIQUE], row[DESCRIBED] = 1 / (named[0][name + 1] - named[0][name]), lengths[candidate] > 0
            for mention in range(mentions.starts[candidate], mentions.starts[candidate + 1]):
                if mentions.names[mention] == name_of[subject]:
                    row[EARLY_REVERSED] = max(row[EARLY_REVERSED], _earliness(mentions.begins[mention]))
                    row[WHOLE_REVERSED] = max(row[WHOLE_REVERSED], mentions.whole[mention])
            row[UNIQUE_REVERSED] = 1 / (named[0][name_of[subject] + 1] - named[0][name_of[subject]])
            either = max(row[WHOLE] * row[UNIQUE], row[WHOLE_REVERSED] * row[UNIQUE_REVERSED])
            row[EITHER] = either if name != name_of[subject] else 0
        for mention in own:
            by_name[mentions.names[mention]] = 0
    return found


@kernel
def _earliness(begin: int) -> float:
    return 4 / (4 + begin)
