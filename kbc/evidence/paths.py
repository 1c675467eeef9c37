"""Path rules: 科(x, y) and 目(y, z) => 目(x, z)."""

import numpy as np

from kbc.data.facts import Array
from kbc.evidence.path_mining import frequent_paths, longest_rule
from kbc.evidence.path_walks import WALKED, apply_rules, count_rules, first_reaching
from kbc.evidence.witness import Citation, Retrieval, Witness, blank_votes, from_votes
from kbc.runtime.memo import cached_method
from kbc.runtime.threads import in_threads

UNSEEN = 5  # confidence = right / (predicted + UNSEEN)
RETRIEVED = 50
CONSIDERED, KEPT = 400, 150
EXAMPLES = 60_000  # subjects on which rules are counted, shared among the relations
CITED_SUBJECTS = 2000
DETOUR = 0.9  # what each step leaves of a path's worth as a reason


class PathRules(Witness):
    name = "path rules"
    features = WALKED

    def fit(self, fresh: Array | None) -> None:
        if fresh is not None and len(fresh) < 0.02 * len(self.index.triples):
            return  # too few to move a rule's confidence; the walks see them anyway
        longest = longest_rule(self.index)
        mined = in_threads("Mining path rules", lambda r: self._mine(r, longest), range(self.index.relations))
        self.state["starts"] = np.cumsum([0] + [len(bodies) for bodies, _ in mined])
        self.state["bodies"], self.state["confidences"] = (np.concatenate(part) for part in zip(*mined, strict=True))

    def _mine(self, relation: int, longest: int) -> tuple[Array, Array]:
        index = self.index
        rng = np.random.default_rng([self.settings.seed, relation])
        facts = len(index.pairs(relation)[0])
        holders = index.holders(relation)
        budget = int(np.clip(min(EXAMPLES * facts / len(index.edges), facts / 8), 150, 3000))
        budget *= index.source(relation).is_target
        bodies = frequent_paths(index, relation, rng.permutation(facts)[:budget], longest, CONSIDERED)
        subjects = rng.permutation(holders)[:budget]
        right, predicted, right_mass, predicted_mass = count_rules(index.adjacency, relation, subjects, bodies, False).T
        confidences = np.column_stack([right / (predicted + UNSEEN), right_mass / (predicted_mass + 2)])
        merit = confidences[:, 0] * np.sqrt(right)
        best = np.sort(np.argsort(-merit, kind="stable")[: min(KEPT, np.count_nonzero(merit))])
        return bodies[best], confidences[best]

    def _rules(self, relation: int) -> tuple[Array, Array]:
        rules = slice(*self.state["starts"][relation : relation + 2])
        return self.state["bodies"][rules], self.state["confidences"][rules]

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        ids, values = blank_votes(len(subjects), len(WALKED))
        apply_rules(self.index.adjacency, relation, subjects, *self._rules(relation), ids, values)
        return from_votes(ids, values, self.index.entities, RETRIEVED)

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        index, (bodies, confidences) = self.index, self._rules(relation)
        # Properties give many sure paths, of which the shortest, a copy, is the plainest.
        merit = confidences[:, 0] * (DETOUR if index.facts.stand_for else 1) ** (bodies >= 0).sum(axis=1)
        rule = first_reaching(index.adjacency, subject, answer, bodies, np.argsort(-merit, kind="stable"))
        if rule < 0:
            return []
        path = self._grounding(subject, [int(step) for step in bodies[rule] if step >= 0], answer)
        right, total, scope = self._exact_count(relation, rule)
        steps = ", ".join(index.sentence(*edge) for edge in path)
        text = f"{steps}: such a path is right in {right} of {total} cases{scope}"
        return [Citation(text, right / (total + UNSEEN), tuple(index.fact(*edge) for edge in path), right, total)]

    @cached_method(10_000)
    def _exact_count(self, relation: int, rule: int) -> tuple[int, int, str]:
        holders = self.index.holders(relation)
        limit = CITED_SUBJECTS // (8 if self.index.large else 1)
        subjects = np.ascontiguousarray(holders[:: -(-len(holders) // limit) or 1])
        body = self._rules(relation)[0][rule : rule + 1]
        right, total, _, _ = count_rules(self.index.adjacency, relation, subjects, body, True)[0]
        scope = f" (among {len(subjects)} sampled subjects)" if len(subjects) < len(holders) else ""
        return int(right), int(total), scope

    def _grounding(self, subject: int, body: list[int], answer: int) -> list[tuple[int, int, int]]:
        """One path of stored facts that follows the body from the subject to the answer."""
        dead_ends: set[tuple[int, int]] = set()
        before_answer = self.index.answers(answer, self.index.inverse(body[-1]))  # sorted

        def onward(entity: int, depth: int) -> list[tuple[int, int, int]] | None:
            if depth == len(body):
                return [] if entity == answer else None
            steps = self.index.answers(entity, body[depth])
            # The last two steps are narrowed from the answer's side, or a hub would be searched one by one.
            if depth == len(body) - 1:
                steps = steps[steps == answer]
            elif depth == len(body) - 2:
                steps = steps[before_answer.take(before_answer.searchsorted(steps), mode="clip") == steps]
            for step in map(int, steps):
                if step != subject and (step, depth) not in dead_ends:
                    if (rest := onward(step, depth + 1)) is not None:
                        return [(entity, body[depth], step), *rest]
                    dead_ends.add((step, depth))
            return None

        return onward(subject, 0) or []
