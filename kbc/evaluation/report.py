"""What `evaluate` returns. Shares run from 0 to 1, and are None where there was nothing to measure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metrics:
    test_facts: int
    mrr: float
    tail_mrr: float
    hits_at_1: float
    hits_at_3: float
    hits_at_10: float
    accuracy: float | None  # against the folder's negatives, or else one random tail for each fact
    same_relation_accuracy: float | None  # against another value of the same relation


@dataclass(frozen=True)
class RelationMetrics(Metrics):
    relation: str


@dataclass(frozen=True)
class CurvePoint:
    confidence: float
    precision: float
    answers: int


@dataclass(frozen=True)
class Evaluation(Metrics):
    model: str
    seconds: float
    baseline: Metrics  # always the relation's most frequent values
    relations: list[RelationMetrics]
    reliability: list[CurvePoint]  # best answers to empty slots, in bins of confidence
    precision_yield: list[CurvePoint]  # the same, at or above each confidence
    vector_coverage: float | None
