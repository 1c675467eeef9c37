"""Parsed text from a planted ontology."""

import random

KINDS = {
    "pet": (["dog", "cat", "rabbit", "hamster", "ferret"], ["adopt", "groom", "cuddle", "pamper"]),
    "livestock": (["cow", "sheep", "goat", "pig", "ox"], ["herd", "milk", "brand", "auction"]),
    "fodder": (["hay", "oat", "silage", "clover", "straw"], ["bale", "sow", "harvest", "mow"]),
    "treat": (["biscuit", "kibble", "jerky", "snack", "pellet"], ["bake", "wrap", "crumble", "unpack"]),
    "tool": (["hammer", "saw", "drill", "wrench", "chisel"], ["sharpen", "oil", "borrow", "wield"]),
    "vehicle": (["car", "truck", "van", "bus", "tractor"], ["drive", "park", "refuel", "tow"]),
}
ANIMAL_VERBS = ["feed", "vaccinate", "breed", "rescue"]
EATS = {"pet": "treat", "livestock": "fodder"}


def sentence(*words):
    """From (lemma, tag, head, arc), with heads counted from 1."""
    rows = ([i, lemma, lemma, tag, "_", "_", head, arc, "_", "_"] for i, (lemma, tag, head, arc) in enumerate(words, 1))
    return "".join("\t".join(map(str, row)) + "\n" for row in rows) + "\n"


def planted(sentences=4000, seed=0):
    rng, text = random.Random(seed), []
    for _ in range(sentences):
        kind = rng.choice(list(KINDS))
        noun, verbs = rng.choice(KINDS[kind][0]), KINDS[kind][1]
        if kind in EATS and rng.random() < 0.3:
            food = rng.choice(KINDS[EATS[kind]][0])
            text.append(sentence((noun, "NOUN", 2, "nsubj"), ("eat", "VERB", 0, "root"), (food, "NOUN", 2, "obj")))
        else:
            verb = rng.choice(verbs + ANIMAL_VERBS * (kind in EATS))
            text.append(sentence((verb, "VERB", 0, "root"), (noun, "NOUN", 1, "obj")))
    return "".join(text)
