"""A log-linear model over all spans of a text, and "not in the text", whose score is 0.

A span's score is the sum of five channels: its start, its end, each token inside it, and each token of its clause
before and after it. Its length, and how the graph already uses it, add two more terms. So one pass over the tokens
scores every span. Weights are found by hashing; each feature has a row for its relation and a row that all share.
"""

from typing import NamedTuple

import numpy as np

from kbc.data.facts import Array
from kbc.data.texts import LONGEST_SPAN, STOP, Mentions, Tokens, extended
from kbc.runtime.kernels import Adjacency, Rows, kernel, span, strongest

WINDOW = 320  # tokens that are read
KEPT = 12  # spans of each text
RATE = 0.06  # of Adagrad
OFFSET = -7.0  # makes "not in the text" as likely as all spans together, before training
NEGLIGIBLE = 0.003  # a gradient
START, END, INSIDE, BEFORE, AFTER = range(5)
CHANNELS = 5
# Each template lists the tokens that it joins, from the one just after the boundary. 1 reads their text, 0 their class.
TEMPLATES = np.array([
    # first, count, by text, channels
    (0, 2, 1, 5), (0, 1, 1, 3), (0, 1, 0, 3), (0, 0, 0, 2),
    (-1, 1, 1, 2), (-2, 1, 1, 2), (1, 1, 1, 2), (-2, 2, 1, 2), (-1, 2, 1, 2), (1, 2, 1, 2), (-3, 2, 1, 2),
    (-3, 3, 1, 2), (0, 3, 1, 2), (-1, 2, 0, 2), (-2, 4, 0, 2), (-3, 3, 0, 2), (0, 3, 0, 2),
])  # fmt: skip
PLACE, LENGTH, USAGE = range(len(TEMPLATES), len(TEMPLATES) + 3)  # further kinds of feature
IN_SUBJECT, IN_RELATION = 16, 32  # added to the class of a token that is part of the subject's or the relation's name


class Context(NamedTuple):
    tokens: Tokens
    mentions: Mentions
    name_of: Array
    named: Rows
    graph: Adjacency
    relation_names: Tokens


class _Reading(NamedTuple):
    """Of one text for one relation."""

    rows: Array  # [boundaries, templates + 1, 2]
    length_rows: Array  # [LONGEST_SPAN, 2]
    usage_rows: Array  # [mentions, 2]; -1 for a name that the graph does not use
    stops: Array  # for each token, whether it ends a clause
    odds: Array  # [tokens, LONGEST_SPAN]: from each token, by length - 1


@kernel
def find(tokens: Tokens, subjects: Array, wanted: Rows, values: Array) -> Array:
    """Rows of (slot, begin, length - 1, value) where a slot's text has one of its `wanted` hashes.

    A value's first hash is its own spelling. Other forms count only where that is not found.
    """
    found, n = np.empty((1024, 4), np.int32), 0
    for slot, subject in enumerate(subjects):
        first = tokens.starts[subject]
        count, low, high = min(WINDOW, tokens.starts[subject + 1] - first), wanted[0][slot], wanted[0][slot + 1]
        hashes = np.zeros((count, LONGEST_SPAN), np.int64)
        for begin in range(count):
            own = 0
            for extra in range(min(count - begin, LONGEST_SPAN)):
                hashes[begin, extra] = own = extended(own, tokens.hashes[first + begin + extra])
        flat, done = hashes.ravel(), -1
        for i in range(low, high):
            if values[i] == done or not wanted[1][i]:
                continue
            for cell in range(len(flat)):
                if flat[cell] == wanted[1][i]:
                    if n == len(found):
                        found = np.concatenate((found, found))
                    done = int(values[i])
                    found[n, :3], found[n, 3] = (slot, cell // LONGEST_SPAN, cell % LONGEST_SPAN), done
                    n += 1
    return found[:n]


@kernel
def train(
    context: Context, weights: Array, squares: Array, slots: Array, gold: Array, gold_starts: Array, order: Array
) -> None:
    """One pass over rows of (subject, relation, how many values). Each value that the text has competes with the wrong
    spans and "not in the text"; for any other, that is right."""
    for slot in order:
        subject, relation, count = slots[slot]
        reading = _read(context, weights, subject, relation)
        odds, own = reading.odds, gold[gold_starts[slot] : gold_starts[slot + 1]]
        right = np.zeros(len(own))
        for i, (_, begin, extra, _) in enumerate(own):
            right[i], odds[begin, extra] = odds[begin, extra], 0
        rivals, weight = 1 + odds.sum(), 1 / np.sqrt(count)
        slopes, pressure, first = np.zeros(len(own)), count / rivals, 0
        for i in range(len(own)):
            if i + 1 == len(own) or own[i + 1, 3] != own[i, 3]:
                total = right[first : i + 1].sum() + 1e-300
                slopes[first : i + 1] = -weight * right[first : i + 1] / total * rivals / (total + rivals)
                pressure, first = pressure + 1 / (total + rivals) - 1 / rivals, i + 1
        odds *= weight * pressure
        for i, (_, begin, extra, _) in enumerate(own):
            odds[begin, extra] += slopes[i]
        _step(context.mentions, subject, reading, weights, squares)


@kernel
def best_spans(context: Context, weights: Array, relation: int, subjects: Array) -> tuple[Array, Array, Array]:
    """[B, KEPT, 2] of (begin, end), their odds against "not in the text", and the total odds of all spans."""
    spans, odds = np.zeros((len(subjects), KEPT, 2), np.int32), np.zeros((len(subjects), KEPT))
    totals = np.zeros(len(subjects))
    for i, subject in enumerate(subjects):
        if context.tokens.starts[subject] == context.tokens.starts[subject + 1]:
            continue
        flat = _read(context, weights, subject, relation).odds.ravel()
        totals[i] = flat.sum()
        cells = np.flatnonzero(flat > min(1e-4 * (1 + totals[i]), 0.01))
        for k, cell in enumerate(cells[strongest(np.log1p(1e4 * flat[cells]).astype(np.float32), KEPT)]):
            spans[i, k, 0], spans[i, k, 1] = cell // LONGEST_SPAN, cell // LONGEST_SPAN + cell % LONGEST_SPAN + 1
            odds[i, k] = flat[cell]
    return spans, odds, totals


@kernel
def _rows(feature: int, relation: int, size: int) -> tuple[int, int]:
    shared = extended(extended(feature, 1), 1)
    return (shared >> 24) & (size - 1), (extended(extended(shared, relation + 2), 1) >> 24) & (size - 1)


@kernel
def _read(context: Context, weights: Array, subject: int, relation: int) -> _Reading:
    tokens, mentions, size = context.tokens, context.mentions, len(weights)
    first = tokens.starts[subject]
    n = min(WINDOW, tokens.starts[subject + 1] - first)
    words = _words(context, subject, relation, n)
    rows, channels = np.empty((n + 1, len(TEMPLATES) + 1, 2), np.int32), np.zeros((n + 1, CHANNELS))
    for p in range(n + 1):
        for t in range(len(TEMPLATES) + 1):
            feature, used = t + 1, 2
            if t == PLACE:
                feature = extended(feature, int(2 * np.log2(1 + p)))
            else:
                offset, count, by_text, used = TEMPLATES[t]
                for k in range(count):
                    feature = extended(feature, words[by_text, 3 + p + offset + k])
            rows[p, t] = shared, own = _rows(feature, relation, size)
            for channel in range(used):
                channels[p, channel] += weights[shared, channel] + weights[own, channel]

    stops = tokens.classes[first : first + n] == STOP
    before = after = 0.0
    for p in range(n):
        channels[p, START] += before
        before = 0.0 if stops[p] else before + channels[p, BEFORE]
        after = 0.0 if stops[n - 1 - p] else after + channels[n - 1 - p, AFTER]
        channels[n - 1 - p, END] += after
    length_rows, by_length = np.empty((LONGEST_SPAN, 2), np.int32), np.empty(LONGEST_SPAN)
    for extra in range(LONGEST_SPAN):
        length_rows[extra] = shared, own = _rows(extended(LENGTH + 1, extra), relation, size)
        by_length[extra] = np.exp(OFFSET + weights[shared, START] + weights[own, START])
    factors, odds = np.exp(np.minimum(channels[:, : INSIDE + 1], 25.0)), np.zeros((n, LONGEST_SPAN))
    for begin in range(n):
        running = factors[begin, START]
        for extra in range(min(n - begin, LONGEST_SPAN)):
            running *= factors[begin + extra, INSIDE]
            odds[begin, extra] = running * factors[begin + extra + 1, END] * by_length[extra]

    usage_rows = np.full((mentions.starts[subject + 1] - mentions.starts[subject], 2), -1, np.int32)
    for i in range(len(usage_rows)):
        mention = mentions.starts[subject] + i
        usage = _usage(context, subject, relation, mentions.names[mention]) if mentions.ends[mention] <= n else 0
        if usage:
            usage_rows[i] = shared, own = _rows(extended(USAGE + 1, usage), relation, size)
            begin = mentions.begins[mention]
            odds[begin, mentions.ends[mention] - begin - 1] *= np.exp(
                weights[shared, START] + weights[own, START] + weights[shared, END] + weights[own, END]
            )
    return _Reading(rows, length_rows, usage_rows, stops, odds)


@kernel
def _words(context: Context, subject: int, relation: int, n: int) -> Array:
    """The text's classes and hashes, padded by three on each side."""
    tokens, mentions, titles = context.tokens, context.mentions, context.relation_names
    first, words = tokens.starts[subject], np.zeros((2, n + 7), np.int64)
    words[0, 3 : 3 + n], words[1, 3 : 3 + n] = tokens.classes[first : first + n], tokens.hashes[first : first + n]
    for p in range(3, 3 + n):
        for token in titles.hashes[titles.starts[relation] : titles.starts[relation + 1]]:
            words[0, p] |= IN_RELATION * (token == words[1, p])
    for mention in range(mentions.starts[subject], mentions.starts[subject + 1]):
        if mentions.names[mention] == context.name_of[subject]:
            for p in range(mentions.begins[mention], min(n, mentions.ends[mention])):
                words[0, 3 + p] |= IN_SUBJECT
    return words


@kernel
def _usage(context: Context, subject: int, relation: int, name: int) -> int:
    """How often a name is a value of this relation, and is used otherwise, on a log scale; 0 if never.

    The slot itself is left out, or every training answer would be a known value.
    """
    graph, inverse = context.graph, relation + len(context.relation_names.starts) - 1
    low, high = span(graph, subject, relation)
    here = elsewhere = 0
    for entity in context.named[1][
        context.named[0][name] : min(context.named[0][name + 1], context.named[0][name] + 32)
    ]:
        first, last = span(graph, entity, inverse)
        here += last - first
        elsewhere += graph[0][entity + 1] - graph[0][entity] - (last - first) if entity != subject else 0
        for edge in range(low, high):
            here -= graph[2][edge] == entity
    return 8 * min(4, int(np.log2(1 + here))) + min(3, int(np.log2(1 + elsewhere)))


@kernel
def _step(mentions: Mentions, subject: int, reading: _Reading, weights: Array, squares: Array) -> None:
    """`reading.odds` now holds the gradient of each span's score."""
    slopes, n = reading.odds, len(reading.odds)
    channels, by_length = np.zeros((n + 1, CHANNELS)), np.zeros(LONGEST_SPAN)
    for begin in range(n):
        for extra in range(min(n - begin, LONGEST_SPAN)):
            channels[begin, START] += slopes[begin, extra]
            channels[begin + extra + 1, END] += slopes[begin, extra]
            by_length[extra] += slopes[begin, extra]
    inside = before = after = 0.0
    for p in range(n):
        channels[p, INSIDE] = inside = inside + channels[p, START] - channels[p, END]
        channels[p, AFTER] = after = 0.0 if reading.stops[p] else after + channels[p, END]
        back = n - 1 - p
        channels[back, BEFORE] = before = 0.0 if reading.stops[back] else before + channels[back + 1, START]
    for p in range(n + 1):
        for channel in range(CHANNELS):
            if abs(channels[p, channel]) > NEGLIGIBLE:
                for t in range(len(TEMPLATES) + 1):
                    if channel < (2 if t == PLACE else TEMPLATES[t, 3]):
                        _update(weights, squares, reading.rows[p, t], channel, channels[p, channel])
    for extra in range(LONGEST_SPAN):
        _update(weights, squares, reading.length_rows[extra], START, by_length[extra])
    for i, rows in enumerate(reading.usage_rows):
        if rows[0] >= 0:
            begin, end = mentions.begins[mentions.starts[subject] + i], mentions.ends[mentions.starts[subject] + i]
            for channel in (START, END):
                _update(weights, squares, rows, channel, slopes[begin, end - begin - 1])


@kernel
def _update(weights: Array, squares: Array, rows: Array, channel: int, slope: float) -> None:
    for row in rows:
        squares[row, channel] += slope * slope
        weights[row, channel] -= RATE * slope / np.sqrt(squares[row, channel] + 0.1)
