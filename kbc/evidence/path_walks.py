"""Follow rule bodies from a subject. Sorted bodies share prefixes, and each prefix is walked once."""

import numpy as np

from kbc.data.facts import Array
from kbc.evidence.path_mining import LONGEST
from kbc.runtime.kernels import Adjacency, keep_two_best, kernel, sample, settle, slot, span, tally

WALKED = ("+best", "+second", "+any", "+walk", "+best walk", "+best short", "rules", "+best of length 3")
BEST, SECOND, ANY, WALK, BEST_WALK, BEST_SHORT, RULES, BEST_OF_THREE = range(len(WALKED))
RIGHT, PREDICTED, RIGHT_MASS, PREDICTED_MASS = range(4)  # of a rule
REACH = 1500  # edges followed in the last step
ONWARD = 128  # entities from which the next step starts
SEVERAL = -1

# For each depth: the entities reached, the walk's mass on each, the first hop that leads to each, and
# how many there are; then each entity's position among those being reached.
Frontiers = tuple[Array, Array, Array, Array, Array]


@kernel
def frontiers(entities: int, reach: int) -> Frontiers:
    shape = (LONGEST + 1, reach)
    reached = np.empty(shape, np.int32)
    origins = np.empty(shape, np.int32)
    return (
        reached,
        np.empty(shape, np.float32),
        origins,
        np.zeros(LONGEST + 1, np.int64),
        np.zeros(entities, np.int32),
    )


@kernel
def follow(
    graph: Adjacency, subject: int, bodies: Array, rule: int | np.int64, state: Frontiers, onward: int | np.int64
) -> int:
    """Walk one body, never back through the subject, and return the depth at which it ends."""
    reached, mass, origins, sizes, position = state
    reached[0, 0], mass[0, 0], sizes[0] = subject, 1, 1
    depth = 0
    while rule and depth < LONGEST and bodies[rule, depth] == bodies[rule - 1, depth] >= 0:
        depth += 1
    while depth < LONGEST and bodies[rule, depth] >= 0:
        n, sources = 0, sample(0, sizes[depth], int(onward))
        # Bodies are sorted, so if this one goes on, none ends here, and only a sample of what is reached will be used.
        last = depth + 1 == LONGEST or bodies[rule, depth + 1] < 0
        each = max(16, REACH // max(1, len(sources))) if last else max(4, 2 * ONWARD // max(1, len(sources)))
        for i in sources:
            low, high = span(graph, reached[depth, i], bodies[rule, depth])
            if low == high:
                continue
            edges = sample(low, high, reached.shape[1] if onward > ONWARD else each)
            share = mass[depth, i] * sources.step / len(edges)
            for edge in edges:
                entity = graph[2][edge]
                origin = origins[depth, i] if depth else entity
                if position[entity]:
                    mass[depth + 1, position[entity] - 1] += share
                    if origins[depth + 1, position[entity] - 1] != origin:
                        origins[depth + 1, position[entity] - 1] = SEVERAL
                elif entity != subject and n < reached.shape[1]:
                    reached[depth + 1, n], mass[depth + 1, n], origins[depth + 1, n] = entity, share, origin
                    n += 1
                    position[entity] = n
        depth += 1
        sizes[depth] = n
        for i in range(n):
            position[reached[depth, i]] = 0
    return depth


@kernel
def count_rules(graph: Adjacency, relation: int, subjects: Array, bodies: Array, exact: bool) -> Array:
    """For each body: answers right, answers predicted, and the same two by the walk's mass."""
    entities = len(graph[0]) - 1
    state = frontiers(entities, entities if exact else 2 * REACH)
    reached, mass, origins, sizes, _ = state
    counts = np.zeros((len(bodies), 4))
    is_answer = np.zeros(entities, np.bool_)
    for subject in subjects:
        low, high = span(graph, subject, relation)
        for edge in range(low, high):
            is_answer[graph[2][edge]] = True
        for rule in range(len(bodies)):
            depth = follow(graph, subject, bodies, rule, state, entities + ONWARD if exact else ONWARD)
            for i in range(sizes[depth]):
                entity = reached[depth, i]
                # A fact is no evidence for itself.
                if bodies[rule, 0] != relation or origins[depth, i] != entity:
                    counts[rule, RIGHT] += is_answer[entity]
                    counts[rule, PREDICTED] += 1
                    counts[rule, RIGHT_MASS] += is_answer[entity] * mass[depth, i]
                    counts[rule, PREDICTED_MASS] += mass[depth, i]
        for edge in range(low, high):
            is_answer[graph[2][edge]] = False
    return counts


@kernel
def apply_rules(
    graph: Adjacency, relation: int, subjects: Array, bodies: Array, confidences: Array, ids: Array, values: Array
) -> None:
    state = frontiers(len(graph[0]) - 1, 2 * REACH)
    reached, mass, _, sizes, _ = state
    scratch = tally(len(graph[0]) - 1, values.shape[2])
    slot_of, entity_at, features = scratch
    for i, subject in enumerate(subjects):
        for rule in range(len(bodies)):
            depth = follow(graph, subject, bodies, rule, state, np.int64(ONWARD))
            confidence, walk_confidence = confidences[rule]
            evidence = -np.log1p(-confidence)
            for j in range(sizes[depth]):
                row = features[slot(slot_of, entity_at, reached[depth, j])]
                keep_two_best(row, confidence)
                row[ANY] += evidence
                row[WALK] += walk_confidence * mass[depth, j]
                row[BEST_WALK] = max(row[BEST_WALK], walk_confidence * mass[depth, j])
                row[RULES] += 1
                if depth <= 3:
                    column = BEST_SHORT if depth < 3 else BEST_OF_THREE
                    row[column] = max(row[column], confidence)
        settle(scratch, graph, subject, relation, ids[i], values[i])


@kernel
def first_reaching(graph: Adjacency, subject: int, answer: int, bodies: Array, order: Array) -> int:
    """The first rule in `order` that leads from the subject to the answer, or -1."""
    state = frontiers(len(graph[0]) - 1, 2 * REACH)
    for rule in order:
        depth = follow(graph, subject, bodies[rule : rule + 1], np.int64(0), state, np.int64(ONWARD))
        for i in range(state[3][depth]):
            if state[0][depth, i] == answer:
                return rule
    return -1
