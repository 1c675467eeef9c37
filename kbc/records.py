"""What the Python API returns. `--json` prints the same fields. `head`, `tail` and `entity` are keys."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kbc.data.hierarchy import Hierarchy

Triple = tuple[str, str, str]
Question = tuple[str | None, str, str | None]  # None marks the open end


@dataclass(frozen=True)
class Label:
    """A label of the user's, with the properties that identify and name its nodes."""

    label: str
    key: str | None  # None if no property is unique: a node then goes by its name, and by name#id among namesakes
    name: str | None
    last_name: str | None = None  # then `name` holds the first


@dataclass(frozen=True)
class PropertyUse:
    """How kbc reads a property of these labels."""

    property: str
    kind: str  # "category", "number", "date" or "identifier", or a "... list"; "text", "vector", "secret" or "ignored"
    labels: list[str]
    nodes: int


@dataclass(frozen=True)
class Adopted:
    labels: list[Label]  # with those adopted earlier
    nodes: dict[str, int]  # of each label
    more: str | None  # the command that would adopt the remaining labels
    run: str
    properties: list[PropertyUse]
    sources: list[str]  # labels of chunks and documents, which are read as the texts of the nodes that they mention
    ignored: list[str]


@dataclass(frozen=True)
class Imported:
    added: int
    already_present: int  # in the graph before, or earlier in the files
    skipped: int
    notes: list[str]  # how each file was read, and which lines were skipped
    sample: list[Triple]
    run: str | None  # None for a dry run
    removed: int = 0  # stored facts that `replace` took out
    renamed: int = 0
    texts: int = 0  # that are new or changed
    unmatched_texts: list[str] = field(default_factory=list)  # their keys, which fit no entity


@dataclass(frozen=True)
class Removed:
    run: str | None  # None if nothing was removed, and for a dry run
    removed: int
    not_found: list[Triple]


@dataclass(frozen=True)
class Answer:
    entity: str
    name: str
    confidence: float
    kind: str = "edge"  # as a proposal's


@dataclass(frozen=True)
class Proposal:
    head: str
    relation: str
    tail: str
    confidence: float
    threshold: float | None  # None for a best guess that passed none
    reason: str
    single_valued: bool
    head_name: str
    tail_name: str
    runners_up: tuple[Answer, ...] = ()  # the next best values for the slot, best first
    kind: str = "edge"  # or "value", if the tail is no node yet, or "property"; `tail` is then the value as text
    quote: str | None = None  # the clause that supports it, exactly as the subject's or the tail's text has it
    single_head: bool = False  # the gap is the tail's, which takes one head, as an order has one customer

    @property
    def triple(self) -> Triple:
        return self.head, self.relation, self.tail

    @property
    def answer(self) -> str:
        """The end that fills the gap."""
        return self.head if self.single_head else self.tail


def expected_wrong(confidences: Iterable[float]) -> float:
    return round(sum(1 - confidence for confidence in confidences), 1)


def surest_first(proposals: Iterable[Proposal]) -> list[Proposal]:
    return sorted(proposals, key=lambda proposal: (-proposal.confidence, proposal.triple))


@dataclass(frozen=True)
class RelationOutcome:
    relation: str
    gaps: int  # entities that lack the relation and may have it
    vetoed: int  # entities that lack it because it does not apply to them
    proposed: int
    threshold: float | None
    expected_wrong: float
    single_valued: bool


@dataclass(frozen=True)
class Alternative:
    """What a `min_confidence` would write."""

    min_confidence: float
    proposals: int
    expected_wrong: float


@dataclass(frozen=True)
class Proposed:
    proposals: list[Proposal]
    relations: list[RelationOutcome]
    guesses: list[Proposal]  # the best of the relations where nothing passed; not written
    calibrated: bool  # False when the graph is too small to measure confidences on
    alternatives: list[Alternative]  # if relations were named
    run: str | None = None
    replaced: int = 0  # undecided proposals of the same relations


@dataclass(frozen=True)
class Prediction:
    head: str | None
    relation: str
    tail: str | None
    answers: list[Answer]
    note: str | None = None


@dataclass(frozen=True)
class Evidence:
    witness: str
    contribution: float
    text: str | None = None
    facts: list[Triple] = field(default_factory=list)
    right: int | None = None
    total: int | None = None
    quote: str | None = None
    span: tuple[int, int] | None = None  # where in the quote the answer stands


@dataclass(frozen=True)
class Explanation:
    head: str
    relation: str
    tail: str
    stored: bool
    confidence: float  # a stored fact is judged as if it were hidden
    score: float  # the sum of the contributions
    evidence: list[Evidence]
    against: list[str]
    rival: Answer | None
    note: str | None = None


@dataclass(frozen=True)
class Suspect:
    head: str
    relation: str
    tail: str
    confidence: float  # that the rest of the graph has in this fact
    instead: str
    reason: str
    head_name: str
    tail_name: str
    instead_name: str
    kind: str = "edge"  # or "property"; `tail` and `instead` are then values as text


@dataclass(frozen=True)
class Spelling:
    relation: str
    variant: str
    usual: str


@dataclass(frozen=True)
class Audit:
    suspects: list[Suspect]
    spellings: list[Spelling]


@dataclass(frozen=True)
class Decided:
    run: str | None
    decided: list[Triple]
    skipped: list[Triple]  # not proposed, a fact by now, or a second value for a single-valued slot
    expected_wrong: float  # among the decided, by their confidences
    summary: str = ""  # the one proposal by its names, or how many


@dataclass(frozen=True)
class Verdict:
    """On one proposal. A correction rejects it, and states the right answer."""

    triple: Triple
    accept: bool
    correction: str | None = None  # a key, a name, or a new value
    place: str = ""  # where it was read, for messages


@dataclass(frozen=True)
class DecidedSheet:
    """Each row is counted once."""

    run: str | None
    accepted: int
    rejected: int
    corrected: int
    skipped: int  # blank, or stale
    stale: list[Triple]  # they have a verdict, but are no undecided proposals or have their slot filled


@dataclass(frozen=True)
class Run:
    id: str
    command: str
    started: str
    state: str
    settings: dict[str, object]
    summary: str | None


@dataclass(frozen=True)
class Undo:
    run: str
    command: str
    facts: int
    entities: int
    proposals: int
    decisions: int
    concepts: int
    done: bool = False
    restored: int = 0  # facts that the run removed
    reverted: int = 0  # nodes that get back a name, or another property than a text
    lost: int = 0  # removed facts that cannot come back, as one of their nodes is gone
    texts: int = 0  # that go, or give way to the earlier ones
    properties: int = 0  # that the run set; one that someone has changed since stays


@dataclass(frozen=True)
class Induced:
    concepts: int
    attributes: int
    held_out: float  # the log pseudo-likelihood of a held-out slot
    by_frequency: float  # the same from the nouns' frequencies alone
    hierarchy: Hierarchy
    run: str | None = None


@dataclass(frozen=True)
class Trained:
    model: str
    how: str  # "fitted", "refreshed" or "reused"
    facts: int
    seconds: float
    vector_coverage: float | None  # share of the graph's tokens that --vectors holds


@dataclass(frozen=True)
class RelationStatus:
    relation: str
    facts: int
    gaps: int  # nodes with a fact, a property or a text that lack this one, and have the labels of one that has it
    proposals: int
    kind: str = "edge"  # or "property"
    tail_gaps: int = 0  # likewise, nodes that it does not lead to, where each tail has one head


@dataclass(frozen=True)
class Status:
    server: str
    entities: int
    facts: int
    proposals: int
    relations: list[RelationStatus]
    model_age_seconds: float | None
    unadopted: dict[str, str | None]  # if kbc has no facts without them: the user's labels, and their likely keys
    next: str
    texts: int = 0  # entities that have one
