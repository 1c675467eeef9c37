"""What an edge needs in a graph whose types are a language model's free wordings.

There, few nodes have any one type, and lacking it is normal. Masks hide only edges that exist, so they cannot show to
which other nodes a type applies. A sentence must say so, or a rule that counts the nodes without the type too.
"""

import re
from itertools import product

from kbc.completion.restating import stems
from kbc.data.index import Index
from kbc.data.texts import LONGEST_QUOTE
from kbc.data.tokens import fold

ESTABLISHED = 50  # edges, from which a type is more than one passage's wording
FEWEST_CASES, MOST = 5, 0.8  # of a rule
APART = 200  # characters between the two names, at most
_SENTENCE_END = re.compile(r"[。！？；\n]|[.!?;]\s")


def is_supported(index: Index, subject: int, relation: int, answer: int) -> bool:
    source = index.source(relation)
    if source.is_property or answer >= index.entities:
        return source.is_property
    quote = naming_both(index, subject, answer)
    if quote and (index.sizes[relation] >= ESTABLISHED or any(stem in fold(quote) for stem in stems(source.name))):
        return True
    traits, agreeing = index.traits, index.answers(answer, index.inverse(relation))
    own = traits.of(subject)
    right = traits.matrix[agreeing][:, own].sum(axis=0)
    return bool(((right >= FEWEST_CASES) & (right >= MOST * (traits.frequency[own] - 1))).any())


def naming_both(index: Index, subject: int, answer: int) -> str | None:
    """The part of a sentence, in either node's text, where their names are closest."""
    found = []
    for text in (index.texts.texts[subject], index.texts.texts[answer]):
        for sentence in _SENTENCE_END.split(text):
            for spans in product(*(_spans(index.facts.names[end], sentence) for end in (subject, answer))):
                (begin, first_end), (second_begin, end) = sorted(spans)
                if 0 <= second_begin - first_end <= APART:
                    found.append((second_begin - first_end, _around(sentence, begin, end)))
    return min(found)[1] if found else None


def _spans(name: str, sentence: str) -> list[tuple[int, int]]:
    """Not inside a longer word, in the scripts that have spaces."""
    pattern = rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])"
    return [found.span() for found in re.finditer(pattern, sentence, re.IGNORECASE)] if name else []


def _around(sentence: str, begin: int, end: int) -> str:
    """Cut at spaces, where there are any."""
    low, high = max(0, begin - LONGEST_QUOTE), end + LONGEST_QUOTE
    low = max(low, sentence.find(" ", low, begin)) if low else 0
    high = sentence.rfind(" ", end, high) if high < len(sentence) and " " in sentence[end:high] else high
    return sentence[low:high].strip()
