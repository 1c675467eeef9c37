"""NTN over a pretrained encoder, as a witness."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.evidence.embeddings import NAMED, SCORED
from kbc.evidence.vectors import VectorWitness
from kbc.models.embedding import Embedding, Encoded
from kbc.models.encoder import default_encoder, encode
from kbc.settings import Settings

EPOCHS, EPOCHS_ALONE = 3, 8
DESCRIBED = 0.1  # share of a relation's answers with a text, from which every entity with one is ranked


class TextNTNWitness(VectorWitness):
    name = "NTN on text"
    retrieved = 40
    fewest_facts = 50
    reference = 128

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        return index.texts.usable and settings.encoder != "none"

    def prepare(self) -> None:
        _ = self._encoded

    def model_settings(self) -> Settings:
        return replace(self.settings, model="ntn", vectors=None, optimiser="adagrad")

    def schedule(self) -> tuple[int, int]:
        return EPOCHS_ALONE if self.alone else EPOCHS, self._encoded.vectors.shape[1]

    def ranked(self, relation: int) -> Array:
        index = self.index
        described, pool = index.texts.lengths > 0, index.pool(relation)
        if self.alone:
            return pool
        common, answers = self.commonest(relation, NAMED), index.pairs(relation)[1]
        if described[answers].sum() < DESCRIBED * len(answers):
            return common
        return self.commonest(relation, SCORED) if index.large else np.union1d(common, pool[described[pool]])

    def excluded(self, relation: int, subjects: Array) -> csr_array:
        """Also the subject, whose text is always the nearest to its own."""
        known = super().excluded(relation, subjects)
        return known + csr_array((np.ones(len(subjects)), (np.arange(len(subjects)), subjects)), shape=known.shape)

    @cached_property
    def training_edges(self) -> Array:
        """In the ensemble, small relations and facts between two entities without a text are left to others."""
        index, edges = self.index, self.index.edges
        described = (index.texts.lengths[edges[:, [0, 2]]] > 0).any(axis=1)
        own = np.bincount(self.rows)[self.rows] == 1
        return edges if self.alone else edges[described & own[edges[:, 1]]]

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
            pairs = pairs or [("", "")]  # a shard may have no text, and still needs the dimension
            inputs = [text if name in text[: len(name) + 4] else f"{name}: {text}" for name, text in pairs]
            rows = np.where(texts.lengths > 0, (texts.lengths > 0).cumsum() - 1, -1)
            texts.encoded[encoder] = Encoded(encode(inputs, encoder, self.settings.device), rows)
        return texts.encoded[encoder]
