"""Pre-train vectors with the language model that the NTN paper uses (Huang et al., 2012).

A word should outscore a random one by a margin of 1, given the words before it (the local network) and the
weighted mean of its document (the global network).
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kbc.data.facts import Array
from kbc.data.tokens import tokeniser
from kbc.errors import KbcError
from kbc.models.devices import choose_device
from kbc.models.layers import Table
from kbc.models.scorer import Batch
from kbc.models.trainer import train_epoch
from kbc.runtime import progress
from kbc.settings import Settings

CONTEXT = 4  # words before the one that is scored
HIDDEN = 64
CORRUPTIONS = 4
BATCH = 1024
LONGEST_DOCUMENT = 256  # longer ones are cut into pieces
EPOCHS = 5
RATE = 0.03
PADDING = 0


class LanguageModel(nn.Module):
    def __init__(self, words: int, dimension: int) -> None:
        super().__init__()
        self.words = Table(torch.randn(words, dimension) * 0.1)
        self.local = Table(torch.randn(CONTEXT * dimension, HIDDEN) / (CONTEXT * dimension) ** 0.5)
        self.whole = Table(torch.randn(dimension, HIDDEN) / dimension**0.5)
        self.word = Table(torch.randn(dimension, 2 * HIDDEN) / dimension**0.5)
        self.output = Table(torch.stack([torch.randn(2 * HIDDEN) / 4, torch.randn(2 * HIDDEN) / HIDDEN**0.5]))

    def loss(self, *batch: Tensor) -> Tensor:
        """Both hidden layers side by side. Their context's part is computed once for all corruptions."""
        windows, wrong, document, weight = batch
        local, whole, word, (bias, output) = (
            table(torch.arange(len(table.weight), device=wrong.device))
            for table in (self.local, self.whole, self.word, self.output)
        )
        distinct, ids = torch.cat([windows, wrong], dim=1).unique(return_inverse=True)
        vectors = self.words(distinct)
        context = functional.embedding(ids[:, : CONTEXT + 1], vectors)
        weighted = context[:, -1] * weight[:, None]
        sums = torch.zeros_like(weighted).index_add(0, document, weighted).index_select(0, document)
        totals = torch.zeros_like(weight).index_add(0, document, weight)[document]
        # The scored word is left out of its document's mean, where it would give itself away.
        mean = (sums - weighted) / (totals - weight).clamp(min=1e-3)[:, None]
        hidden = torch.cat([context[:, :-1].flatten(1) @ local, mean @ whole], dim=1) + bias
        scores = (hidden[:, None] + functional.embedding(ids[:, CONTEXT:], vectors @ word)).tanh() @ output
        return (1 - scores[:, :1] + scores[:, 1:]).relu().mean()


def train_vectors(lines: Sequence[str], dimension: int, min_count: int, settings: Settings) -> tuple[list[str], Array]:
    """The vocabulary, commonest first, and its vectors. Each line is a document."""
    if settings.unit == "entity":
        raise KbcError("Text has no entities to train vectors for. Choose --unit word or --unit char.")
    split = tokeniser(settings.unit, settings.dictionary)
    seed = settings.seed
    documents = [split(line) for line in progress.track("Splitting text", lines)]
    counts = Counter(word for document in documents for word in document)
    vocabulary = [word for word, count in counts.most_common() if count >= min_count]
    if len(vocabulary) < 2:
        raise KbcError(
            f"The corpus has too little text: a word must occur {min_count} times. Give more, or lower --min-count."
        )
    ids = {word: i + 1 for i, word in enumerate(vocabulary)}
    encoded = [[ids[word] for word in document if word in ids] for document in documents]
    pieces = [
        np.array(text[i : i + LONGEST_DOCUMENT]) for text in encoded for i in range(0, len(text), LONGEST_DOCUMENT)
    ]
    spread = np.bincount(np.concatenate([np.unique(piece) for piece in pieces]))
    rarity = np.log1p(len(pieces) / spread.clip(min=1)).astype(np.float32)
    # Uniform corruptions, as in the paper, are so rare that frequency alone tells them from the true word.
    noise = np.cumsum([0] + [counts[word] ** 0.75 for word in vocabulary])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = LanguageModel(len(vocabulary) + 1, dimension).to(choose_device(settings.device))
    rng = np.random.default_rng(seed)
    for _ in progress.track("Training vectors", range(settings.epochs or EPOCHS)):
        train_epoch(model, model.loss, _batches(pieces, rarity, noise, rng), RATE, "adagrad")
    vectors = model.words.weight.detach().cpu().numpy()[1:]
    return vocabulary, vectors - vectors.mean(axis=0)


def _batches(pieces: list[Array], rarity: Array, noise: Array, rng: np.random.Generator) -> Iterator[Batch]:
    """A batch holds whole documents, so that their means come from its own words."""
    order = rng.permutation(len(pieces))
    batch_of = np.cumsum([len(pieces[i]) for i in order]) // BATCH
    for group in np.split(order, np.flatnonzero(np.diff(batch_of)) + 1):
        padded = [np.concatenate([np.full(CONTEXT, PADDING), pieces[i]]) for i in group]
        windows = np.concatenate([np.lib.stride_tricks.sliding_window_view(text, CONTEXT + 1) for text in padded])
        wrong = np.searchsorted(noise, rng.random((len(windows), CORRUPTIONS)) * noise[-1], side="right")
        document = np.repeat(np.arange(len(group)), [len(pieces[i]) for i in group])
        yield windows, wrong, document, rarity[windows[:, -1]]
