"""The one ranking routine."""

import numpy as np

from kbc.data.candidates import Scored
from kbc.data.facts import Array, Facts


def filtered_ranks(facts: Facts, scored: Scored, tests: Array, true: Array) -> Array:
    """The rank of each directed edge in `tests` among all entities, with other `true` edges removed.

    `scored` holds each question once, and `true` includes `tests`. Entities that were not scored tie for
    last place, and a tie gets its expected rank.
    """
    entities, answer_ids = len(facts.keys), facts.width
    scored = scored.rows(scored.candidates < entities)
    codes = facts.codes(scored.edges)
    order = np.argsort(codes)
    test_codes = facts.codes(tests)
    true_codes = np.unique(facts.codes(true))
    row = np.append(order, -1)[np.searchsorted(codes[order], test_codes)]
    listed = np.append(codes, -1)[row] == test_codes
    # Sorting wrong candidates by (question, score) turns counting the better ones into binary searches.
    levels, level = np.unique(scored.scores, return_inverse=True)
    width, question = len(levels) + 1, test_codes // answer_ids
    rivals = np.sort((codes // answer_ids * width + level + 1)[~np.isin(codes, true_codes)])
    own = question * width + np.where(listed, np.append(level, 0)[row] + 1, 0)
    first_tied = np.searchsorted(rivals, own)
    first_better = np.searchsorted(rivals, own, side="right")
    better = np.searchsorted(rivals, (question + 1) * width) - first_better
    answers = np.searchsorted(true_codes, (question + 1) * answer_ids) - np.searchsorted(
        true_codes, question * answer_ids
    )
    tied = np.where(listed, first_better - first_tied, entities - answers - better)
    return 1 + better + tied / 2
