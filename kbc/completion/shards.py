"""A graph too large for one model is cut into shards of bounded size, so that cost grows in step with it.

A shard owns some subjects, with all their facts, and answers for them alone. Subjects whose names end alike go
together, and such groups are dealt out by lot. So each shard keeps its subjects' best examples, and yet resembles the
others, which lets them all use the ranker and the confidences that were fitted on the first.
"""

import zlib
from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from kbc.data.facts import Array, Facts
from kbc.data.property_facts import PropertyFacts
from kbc.data.prose import with_prose
from kbc.data.turning import turned
from kbc.settings import Settings

LARGEST_WHOLE = 600_000  # facts
OWNED = 500_000  # facts of a shard's own subjects, on average
GROUPS = 32  # in a shard, at least
ENDINGS = (1, 2, 3, 4, 6, 8)
BORROWED = 0.08  # of OWNED, for each of the three kinds of other subjects
EPOCHS = 1  # in an ensemble: a shard has many facts, and its rules do most of the work
RARE = 2  # uses in a shard, up to which a value needs examples from elsewhere


class Shards:
    def __init__(self, facts: Facts) -> None:
        self.properties = PropertyFacts(turned(with_prose(facts)))
        self.facts = self.properties.facts
        size = int(self._sizes.sum())
        self.count = 1 if size <= LARGEST_WHOLE else -(-size // OWNED)

    def adapted(self, settings: Settings) -> Settings:
        hurried = self.count > 1 and settings.model == "ensemble" and not settings.epochs
        return replace(settings, epochs=EPOCHS) if hurried else settings

    def owner(self, key: str) -> int:
        """Also of a name that is not in the graph."""
        if self.count == 1:
            return 0
        entity = self.facts.entity_ids.get(key)
        return self._draw(key, key if entity is None else self.facts.names[entity])

    def shard(self, number: int) -> Facts:
        facts = self.facts
        if self.count == 1:
            return self.properties.applied(facts)
        owned = self._owners == number
        described = owned | self._borrowed(owned)
        triples, reviewed, bulk = (rows[described[rows[:, 0]]] for rows in (facts.triples, facts.reviewed, facts.bulk))
        rejected = facts.rejected[owned[facts.rejected[:, 0]]]
        present = owned & np.array([bool(text) for text in facts.texts]) if facts.texts else np.zeros(len(owned), bool)
        kept = np.where(described, np.arange(len(owned)), -1)
        properties = [column.renumbered(kept) for column in facts.properties]
        for column in properties:
            present[column.entities] = True
        for rows in (triples, bulk, rejected):
            present[rows[:, 0]] = present[rows[:, 2]] = True
        entities = np.flatnonzero(present)
        shard = replace(facts, triples=triples, reviewed=reviewed, bulk=bulk, rejected=rejected, properties=properties)
        return self.properties.applied(replace(shard.only(entities), foreign=np.flatnonzero(~owned[entities])))

    @cached_property
    def _sizes(self) -> Array:
        return np.bincount(self.facts.triples[:, 0], minlength=len(self.facts.keys)) + self.properties.sizes()

    @cached_property
    def _crowded(self) -> set[str]:
        """Endings that too many share, and that one more character must tell apart."""
        crowded = set[str]()
        pending = list(zip(self.facts.names, self._sizes.tolist(), strict=True))
        for length in ENDINGS:
            totals = Counter[str]()
            for name, size in pending:
                totals[name[-length:]] += size
            crowded |= {ending for ending, total in totals.items() if total > OWNED / GROUPS}
            pending = [pair for pair in pending if pair[0][-length:] in crowded]
        return crowded

    @cached_property
    def _owners(self) -> Array:
        return np.array(list(map(self._draw, self.facts.keys, self.facts.names, strict=True)), np.int32)

    def _draw(self, key: str, name: str) -> int:
        group = next((name[-length:] for length in ENDINGS if name[-length:] not in self._crowded), key)
        return zlib.crc32(group.encode(errors="surrogatepass")) % self.count

    def _borrowed(self, owned: Array) -> Array:
        """Other shards' subjects that are evidence here: its values, what links to it, and who shares a rare value."""
        heads = self.facts.triples[:, 0]
        tails = self.facts.triples[:, 2]
        sizes = self._sizes
        own = owned[heads]
        uses = np.bincount(tails[own], minlength=len(owned))
        values = np.flatnonzero((uses > 0) & (sizes > 0) & ~owned)
        linking = heads[~own & (owned & (sizes > 0))[tails]]
        sharing = np.flatnonzero(~own & ((uses > 0) & (uses <= RARE))[tails])
        sharing = heads[sharing[np.unique(tails[sharing], return_index=True)[1]]]
        borrowed = np.zeros(len(owned), bool)
        for subjects in map(np.unique, (values, linking, sharing)):
            subjects = np.random.default_rng(0).permutation(subjects)
            subjects = subjects[np.argsort(-uses[subjects], kind="stable")]
            borrowed[subjects[sizes[subjects].cumsum() <= BORROWED * OWNED]] = True
        return borrowed
