"""An invented encyclopedia of any size, with hubs, telling names, lists, links between subjects and gaps."""

import numpy as np

RELATION = "科"
KEPT = 0.85
FACTS_EACH = 5.6


def _words(rng, count, length):
    """Characters are drawn with a long tail, as in real names."""
    letters = (0x4E00 + 3500 * rng.random((count, length)) ** 2).astype(np.uint32)
    return letters.view(f"U{length}")[:, 0]


def _skewed(rng, choices, count, power):
    return (choices * rng.random(count) ** power).astype(int)


def write_encyclopedia(path, facts, seed=0):
    """Writes that many facts, on about a fifth as many entities. Returns every subject's true RELATION."""
    rng = np.random.default_rng(seed)
    size = int(facts / FACTS_EACH)
    genus = _skewed(rng, size // 6, size, 2)
    stems = _words(rng, size // 6, 3)
    endings = np.where(rng.random(size) < 0.7, stems[genus], _words(rng, size, 3))
    names = np.strings.add(_words(rng, size, 2), endings)
    columns = [("属", np.strings.add(stems, "属")[genus])]
    below = genus
    for rank, count in (("科", int(size**0.6)), ("目", int(size**0.4)), ("门", 12)):
        below = _skewed(rng, count, below.max() + 1, 2)[below]
        columns.append((rank, np.strings.add(_words(rng, count, 3), rank)[below]))
    places = np.strings.add(_words(rng, 400, 2), "省")
    relatives = np.argsort(genus, kind="stable")
    columns.append(("近缘种", names[np.roll(relatives, 1)[np.argsort(relatives)]]))
    columns += [("分布", places[(genus + _skewed(rng, 5, size, 2) * step) % 400]) for step in (1, 7, 31)]
    with path.open("w", encoding="utf-8") as file:
        left = facts
        for start in range(0, size, 100_000):
            rows = slice(start, start + 100_000)
            lines = {
                f"{head}\t{relation}\t{tail}\n": None
                for relation, values in columns
                for head, tail, kept in zip(
                    names[rows].tolist(), values[rows].tolist(), rng.random(len(names[rows])) < KEPT, strict=True
                )
                if kept
            }
            file.writelines(list(lines)[:left])
            left = max(0, left - len(lines))
    return dict(zip(names.tolist(), dict(columns)[RELATION].tolist(), strict=True))
