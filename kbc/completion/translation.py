"""Between the user's graph and a model's facts, where properties are facts and some edges are turned round."""

from collections.abc import Sequence
from dataclasses import replace

from kbc.data.sources import VALUE_KEY, Source
from kbc.errors import unknown_relation
from kbc.records import Explanation, Proposal, Proposed, Question, Spelling, Suspect, Triple


class Translation:
    def __init__(self, relations: Sequence[str], sources: Sequence[Source]) -> None:
        self._sources = dict(zip(relations, sources, strict=True))
        self._ids: dict[str, list[int]] = {}  # an edge type and a property may share a name
        self._relations = relations
        for relation, source in enumerate(sources):
            if source.form != "alias" and (source.is_target or relations[relation].rstrip("'") == source.name):
                self._ids.setdefault(source.name, []).append(relation)
        self.properties = {name for name, ids in self._ids.items() if sources[ids[0]].is_property}

    def relation_ids(self, name: str) -> list[int]:
        if name not in self._ids:
            raise unknown_relation(name, list(self._ids))
        return self._ids[name]

    def question(self, question: Question) -> Question:
        """As the model takes it."""
        head, name, tail = question
        relation = self._relations[self.relation_ids(name)[0]]
        if self._sources[relation].form == "turned":
            return tail, relation, head
        return head, relation, VALUE_KEY + tail if tail is not None and name in self.properties else tail

    def standing(self, triples: Sequence[Triple]) -> list[Triple]:
        asked = (self.question(triple) for triple in triples if triple[1] in self._ids)
        return [(str(head), relation, str(tail)) for head, relation, tail in asked]

    def triple(self, triple: Triple) -> Triple:
        """As the user has it."""
        head, relation, tail = triple
        source = self._sources[relation]
        if source.form == "turned":
            return tail, source.name, head
        return head.removeprefix(VALUE_KEY), source.name, tail.removeprefix(VALUE_KEY)

    def proposed(self, found: Proposed) -> Proposed:
        outcomes = [
            replace(own, relation=source.name, single_valued=own.single_valued and source.form != "turned")
            for own in found.relations
            for source in [self._sources[own.relation]]
        ]
        proposals, guesses = (list(map(self._proposal, own)) for own in (found.proposals, found.guesses))
        return replace(found, proposals=proposals, relations=outcomes, guesses=guesses)

    def explanation(self, found: Explanation) -> Explanation:
        head, relation, tail = self.triple((found.head, found.relation, found.tail))
        evidence = [replace(item, facts=list(map(self.triple, item.facts))) for item in found.evidence]
        return replace(found, head=head, relation=relation, tail=tail, evidence=evidence)

    def suspect(self, found: Suspect) -> Suspect:
        source = self._sources[found.relation]
        if source.form == "turned":
            reason = f"{found.instead_name} would replace the head, {found.tail_name}: {found.reason}"
            found = replace(found, head_name=found.tail_name, tail_name=found.head_name, reason=reason)
        head, relation, tail = self.triple((found.head, found.relation, found.tail))
        return replace(
            found, head=head, relation=relation, tail=tail, kind="property" if source.is_property else "edge"
        )

    def spelling(self, found: Spelling) -> Spelling:
        return replace(found, relation=self._sources[found.relation].name)

    def _proposal(self, found: Proposal) -> Proposal:
        if self._sources[found.relation].form == "turned":
            # Its slot is the tail's, and its runners-up are other heads.
            found = replace(found, single_valued=False, single_head=found.single_valued, runners_up=())
            found = replace(found, head_name=found.tail_name, tail_name=found.head_name)
        head, relation, tail = self.triple(found.triple)
        return replace(found, head=head, relation=relation, tail=tail)
