"""Pseudo-likelihood over the active set (equation 5).

Only nouns that a slot's features reach are visited; the rest count by their offsets alone. Slots that share their
frequent patterns form a group, whose active set is visited once for them all.
"""

import numpy as np

from kbc.data.facts import Array
from kbc.runtime.kernels import Rows, kernel


@kernel
def pseudo_likelihood(
    first: int, last: int, group_of: Array, groups: Rows, contexts: Rows, inputs: Array, seen: Rows, counts: Array,
    totals: Array, table: Rows, scores: Array, offsets: Array, input_gradient: Array,
) -> tuple[float, Array]:  # fmt: skip
    """Σ (totals · log Z - counts · score) over some contexts, and its gradient by `scores`.

    `groups` and `contexts` list features, the latter with values `inputs`. `seen` lists each context's true rows.
    `table` lists each feature's rows, with `scores`. `offsets` are not logarithms.
    """
    n = len(offsets)
    everyone = offsets.sum()
    loss = 0.0
    gradient = np.zeros(len(scores))
    starts, rows = table[0].astype(np.uint64), table[1].astype(np.uint32)  # unsigned, to skip negative-index checks
    shared, factors, odds = np.zeros(n), np.exp(scores), offsets.copy()
    lift, own_error, group_error = np.ones(n), np.zeros(n), np.zeros(n)
    in_group = np.empty(n, np.uint32)
    in_context = np.empty(n + 1, np.uint32)
    group_mark = np.full(n, -1, np.int32)
    context_mark = np.full(n, -1, np.int32)
    context = first
    while context < last:
        group, active = group_of[context], 0
        features = groups[1][groups[0][group] : groups[0][group + 1]]
        for feature in features:
            for cell in range(starts[feature], starts[feature + 1]):
                row = rows[cell]
                if group_mark[row] != group:
                    group_mark[row], in_group[active], group_error[row] = group, row, 0
                    active += 1
                shared[row] += scores[cell]
        group_total, mass = everyone, 0.0
        for row in in_group[:active]:
            odds[row] = offsets[row] * np.exp(shared[row])
            group_total += odds[row] - offsets[row]

        while context < last and group_of[context] == group:
            reached, total = 0, group_total
            for i in range(contexts[0][context], contexts[0][context + 1]):
                feature, value = contexts[1][i], inputs[i]
                for cell in range(starts[feature], starts[feature + 1]):
                    row = rows[cell]
                    # Without branches, which would be mispredicted half the time.
                    in_context[reached] = row
                    reached += context_mark[row] != context
                    context_mark[row] = context
                    lift[row] *= factors[cell] if value == 1 else np.exp(value * scores[cell])
            for row in in_context[:reached]:
                total += odds[row] * (lift[row] - 1)
            share = totals[context] / total
            loss += totals[context] * np.log(total)
            mass += share
            for i in range(seen[0][context], seen[0][context + 1]):
                loss -= counts[i] * (shared[seen[1][i]] + np.log(lift[seen[1][i]]))
            for row in in_context[:reached]:
                own_error[row] = share * odds[row] * lift[row]
                group_error[row] += own_error[row] - share * odds[row]
                lift[row] = 1
            for i in range(seen[0][context], seen[0][context + 1]):
                own_error[seen[1][i]] -= counts[i]
                group_error[seen[1][i]] -= counts[i]
            for i in range(contexts[0][context], contexts[0][context + 1]):
                feature, value, pull = contexts[1][i], inputs[i], 0.0
                for cell in range(starts[feature], starts[feature + 1]):
                    error = own_error[rows[cell]]
                    gradient[cell] += value * error
                    pull += scores[cell] * error
                input_gradient[i] = pull
            context += 1

        for feature in features:
            for cell in range(starts[feature], starts[feature + 1]):
                gradient[cell] += odds[rows[cell]] * mass + group_error[rows[cell]]
        for row in in_group[:active]:
            shared[row], odds[row] = 0, offsets[row]
    return loss, gradient
