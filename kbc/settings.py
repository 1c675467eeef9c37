"""What the user chooses: the model options that every fitting command shares, and what to propose."""

from dataclasses import dataclass
from pathlib import Path

from kbc.errors import KbcError

CHOICES = {
    "model": ("ensemble", "ntn", "single-layer", "rescal", "complex"),
    "unit": ("char", "word", "entity"),
    "activation": ("tanh", "sigmoid"),
    "optimiser": ("adagrad", "lbfgs"),
}


@dataclass(frozen=True)
class Settings:
    model: str = "ensemble"
    unit: str = "char"  # what an entity's vector is the mean of
    vectors: Path | None = None  # a word2vec or GloVe file to start from
    dictionary: Path | None = None  # a jieba user dictionary, for unit="word"
    activation: str = "tanh"
    optimiser: str = "adagrad"
    epochs: int | None = None  # None adapts to the graph's size
    seed: int = 0
    device: str | None = None  # None is CUDA where there is one
    encoder: str | None = None  # a model's name or folder, or "none". None chooses by the texts' script.
    quick: bool = False  # fit in a fraction of the time, for fewer proposals

    @property
    def effort(self) -> float:
        """The share of the usual rounds, questions and epochs."""
        return 0.15 if self.quick else 1

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if (value := getattr(self, option)) not in choices:
                raise KbcError(f"There is no {option} {value!r}. Choose from {', '.join(choices)}.")
        if self.epochs is not None and self.epochs < 1:
            raise KbcError(f"Epochs must be at least 1, not {self.epochs}.")
        if not 0 <= self.seed < 2**31:
            raise KbcError(f"The seed must be between 0 and {2**31 - 1}, not {self.seed}.")
        if self.vectors and self.model == "complex":
            raise KbcError("ComplEx does not read names. Drop --vectors or choose another --model.")
        if self.dictionary and self.unit != "word":
            raise KbcError("A dictionary only guides word segmentation. Add --unit word.")
        for path in (self.vectors, self.dictionary):
            if path and not Path(path).is_file():
                raise KbcError(f"There is no file {path}. Check the path.")


@dataclass(frozen=True)
class Request:
    relations: tuple[str, ...] = ()  # none means all
    precision: float = 0.9
    min_confidence: float | None = None  # in place of the thresholds that reach the precision

    def __post_init__(self) -> None:
        if not (0 < self.precision < 1 and 0 <= (self.min_confidence or 0) <= 1):
            raise KbcError("Precision and confidence are shares between 0 and 1, such as 0.9.")
        if not all(isinstance(relation, str) for relation in self.relations):
            raise KbcError('Name each relation as an argument of its own, as in propose("门", "目").')
