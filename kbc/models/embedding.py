"""Build, train, store and restore an embedding model for a graph."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.data.tokens import fold
from kbc.errors import KbcError
from kbc.loaders.vectors import read_vectors
from kbc.models import complex, ntn
from kbc.models.devices import choose_device
from kbc.models.layers import EntityVectors, bags
from kbc.models.scorer import Scorer
from kbc.models.text_ntn import TextNTN, TextVectors
from kbc.models.trainer import train_epoch
from kbc.runtime import progress
from kbc.runtime.threads import on_one_core
from kbc.settings import Settings

TOKENS = "entities.table.weight"
SQUARES = "entities.table.squares"
INITIAL_SCALE = 0.1
PRETRAINED_SCALE = 0.3
SMALL_DIMENSION = 128
# A refresh goes gently and among many old facts, or it would unlearn more than it learns.
REPLAYED, REFRESH_RATE = 15, 0.5


_SEEDING = threading.Lock()  # torch has one generator for all threads


class Encoded(NamedTuple):
    """What a text encoder gave."""

    vectors: Array
    rows: Array  # each entity's, or -1 if it has no text


class Embedding:
    """Rows are cached_method by token, so what was learned survives a change of entities."""

    def __init__(
        self,
        settings: Settings,
        tokens: Sequence[Sequence[str]],
        relations: int,
        vocabulary: Sequence[str] = (),
        weights: Mapping[str, Array] | None = None,
        in_ensemble: bool = False,
        encoded: Encoded | None = None,
    ) -> None:
        self.settings, self.tokens, self.relations = settings, tokens, relations
        self.vocabulary, self.weights = list(vocabulary), dict(weights or {})
        self.in_ensemble, self.encoded = in_ensemble, encoded
        self.coverage: float | None = None

    @cached_property
    def scorer(self) -> Scorer:
        scorer = self._build(self.weights[TOKENS])
        scorer.load_state_dict({name: torch.tensor(values) for name, values in self.weights.items()})
        return scorer

    def fit(self, edges: Array, epochs: int, dimension: int, fresh: Array | None = None) -> None:
        """Train on directed `edges`; or, given the `fresh` ones among them, continue from the weights."""
        rng = np.random.default_rng(self.settings.seed)
        self._extend_vocabulary(np.flatnonzero(np.bincount(edges[:, 0])), dimension, rng)
        scorer = self._build(self.weights[TOKENS])
        scorer.load_state_dict({name: torch.tensor(x) for name, x in self.weights.items()}, strict=False)
        # L-BFGS is the paper's optimiser; ComplEx is not the paper's model.
        optimiser = "adagrad" if isinstance(scorer, complex.ComplEx) else self.settings.optimiser
        for epoch in progress.track(f"Training {self.settings.model}", range(epochs if len(edges) else 0)):
            own = edges
            if fresh is not None:
                own = np.concatenate([fresh, rng.choice(edges, min(REPLAYED * len(fresh), len(edges)), False)])
            rate = scorer.rate * min(1, 2 * (1 - epoch / epochs))  # falling over the second half
            rate *= 1 if fresh is None else REFRESH_RATE
            with nullcontext() if dimension > SMALL_DIMENSION else on_one_core():
                train_epoch(scorer, scorer.loss, scorer.batches(own, edges, rng), rate, optimiser)
        self.weights = {name: values.cpu().numpy() for name, values in scorer.state_dict().items()}
        self.scorer = scorer

    def _extend_vocabulary(self, entities: Array, dimension: int, rng: np.random.Generator) -> None:
        """Only tokens that are trained or pre-trained get a row: a random one would add noise."""
        wanted = {token for entity in entities.tolist() for token in self.tokens[entity]}
        pretrained: dict[str, Array] = {}
        if self.settings.vectors and self.settings.model != "complex":
            every_token = {token for name in self.tokens for token in name}
            spelling = str if self.settings.unit == "entity" else fold
            dimension, pretrained = read_vectors(self.settings.vectors, every_token, spelling)
            self.coverage = len(pretrained) / len(every_token)
            if not pretrained:
                raise KbcError(
                    f"{self.settings.vectors} holds none of the graph's {self.settings.unit} units. "
                    "Choose the --unit that it was trained on, or another file."
                )
        old = self.weights.get(TOKENS, np.empty((0, dimension), np.float32))
        new = sorted((wanted | pretrained.keys()) - set(self.vocabulary))
        scale = complex.INITIAL_SCALE if self.settings.model == "complex" else INITIAL_SCALE
        rows = rng.standard_normal((len(new), old.shape[1]), np.float32) * scale
        if found := [i for i, token in enumerate(new) if token in pretrained]:
            vectors = np.stack([pretrained[new[i]] for i in found])
            rows[found] = vectors * (PRETRAINED_SCALE / (vectors.std() + 1e-12))
        self.vocabulary += new
        self.weights[TOKENS] = np.concatenate([old, rows])
        self.weights[SQUARES] = np.pad(self.weights.get(SQUARES, np.empty(0, np.float32)), (0, len(new)))

    def _build(self, token_vectors: Array) -> Scorer:
        names = bags(self.tokens, self.vocabulary), torch.tensor(token_vectors)
        entities = TextVectors(*names, *self.encoded) if self.encoded else EntityVectors(*names)
        activation = torch.tanh if self.settings.activation == "tanh" else torch.sigmoid
        scorer: Scorer
        with _SEEDING, torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.settings.seed)
            match self.settings.model:
                case "complex":
                    scorer = (complex.OffsetComplEx if self.in_ensemble else complex.ComplEx)(entities, self.relations)
                case "rescal":
                    scorer = ntn.Rescal(entities, self.relations)
                case "single-layer":
                    scorer = ntn.SingleLayer(entities, self.relations, activation)
                case _ if isinstance(entities, TextVectors):
                    scorer = TextNTN(entities, self.relations, activation)
                case _:
                    scorer = ntn.NeuralTensorNetwork(entities, self.relations, activation)
        return scorer.to(choose_device(self.settings.device))
