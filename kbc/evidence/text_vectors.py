"""NTN over a pretrained encoder, as a witness."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.evidence.vectors import VectorWitness
from kbc.models.embedding import Embedding, Encoded
from kbc.models.encoder import default_encoder, encode
from kbc.settings import Settings

EXAMPLES = 500_000  # over all epochs, within these bounds
FEWEST_EPOCHS, MOST_EPOCHS = 1, 6


class TextNTNWitness(VectorWitness):
    name = "NTN on text"
    retrieved = 40

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        return index.texts.usable and settings.encoder != "none"

    def prepare(self) -> None:
        _ = self._encoded

    def model_settings(self) -> Settings:
        return replace(self.settings, model="ntn", vectors=None, optimiser="adagrad")

    def schedule(self) -> tuple[int, int]:
        epochs = np.clip(
            EXAMPLES * (3 if self.alone else 1) // max(1, len(self.training_edges)), FEWEST_EPOCHS, MOST_EPOCHS
        )
        return int(epochs), self._encoded.vectors.shape[1]

    @cached_property
    def training_edges(self) -> Array:
        """In the ensemble, facts between two entities without a text are left to the NTN on names."""
        edges = self.index.edges
        return edges if self.alone else edges[(self.index.texts.lengths[edges[:, [0, 2]]] > 0).any(axis=1)]

    @cached_property
    def embedding(self) -> Embedding:
        encoded = self._encoded
        names = self.index.names.tokens(self.model_settings())
        return self.embedding_of(
            [name if row < 0 else [] for name, row in zip(names, encoded.rows.tolist(), strict=True)], encoded
        )

    @cached_property
    def _encoded(self) -> Encoded:
        texts, names = self.index.texts, self.index.facts.names
        if "encoder" not in self.state:
            self.state["encoder"] = self.settings.encoder or default_encoder(texts.texts)
        if (encoder := self.state["encoder"]) not in texts.encoded:
            pairs = [(name, text) for name, text in zip(names, texts.texts, strict=True) if text]
            inputs = [text if name in text[: len(name) + 4] else f"{name}: {text}" for name, text in pairs]
            rows = np.where(texts.lengths > 0, (texts.lengths > 0).cumsum() - 1, -1)
            texts.encoded[encoder] = Encoded(encode(inputs, encoder, self.settings.device), rows)
        return texts.encoded[encoder]
