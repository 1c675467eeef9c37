"""Work on the user's own nodes, in place. Nothing is written but the run that records which they are."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict

from kbc.cypher import nodes as cypher
from kbc.errors import KbcError
from kbc.graph.connection import Connection, Run
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory, adopted_labels
from kbc.graph.runs import recorded
from kbc.records import Adopted, Label
from kbc.runtime.wording import quoted, some

NAMES = ("name", "title", "label", "名称", "名字")
SUGGESTED = 30  # labels in one command
_ID = re.compile(r"(?i:key|ur[il]|code|编号|(.*_|uu)?id)|.*[a-z]I[dD]")


def adopt(graph: Connection, keys: Mapping[str, str], names: Mapping[str, str]) -> Adopted:
    if not (keys and isinstance(keys, Mapping)) or names.keys() - keys.keys():
        raise KbcError("Give each label to adopt with its key property, as in `kbc adopt --label Person --key id`.")

    def checked(run: Run) -> tuple[list[Label], dict[str, int]]:
        new = [_label(run, label, key, names.get(label)) for label, key in keys.items()]
        labels = list({label.label: label for label in adopted_labels(run) + new}.values())
        nodes = Directory(run, labels).everyone()
        counts = Counter[str]()
        for kind, count in Counter(nodes.kinds).items():
            counts.update(dict.fromkeys(nodes.labels[kind], count))
        return labels, {label.label: counts[label.label] for label in labels}

    labels, counts = graph.reading(checked)
    settings = {"labels": [asdict(label) for label in labels if label.label in keys]}
    with sole_writer(graph), recorded(graph, "adopt", settings) as run:
        run.summary = some(list(keys))
    return Adopted(labels, counts, command_for(unadopted(graph)), run.id)


def unadopted(graph: Connection) -> dict[str, str | None]:
    """The labels that kbc does not work on yet, each with its likely key property, if it has one.

    The commonest come first, as a node takes its key from the first of its labels.
    """

    def sampled(run: Run) -> dict[str, list[dict[str, object]]]:
        known = {label.label for label in adopted_labels(run)}
        found: dict[str, list[dict[str, object]]] = {}
        for (label,) in run(cypher.LABELS):
            nodes = [] if label in known or len(found) >= SUGGESTED else _sample(run, label)
            if nodes and not (label == "Entity" and any(isinstance(node.get("key"), str) for node in nodes)):
                found[label] = nodes
        return found

    samples = sorted(graph.reading(sampled).items(), key=lambda pair: -len(pair[1]))
    return {label: _likely_key(nodes) for label, nodes in samples}


def command_for(labels: Mapping[str, str | None]) -> str | None:
    """The command that would adopt those with a key, if there are any."""
    keys = {label: key for label, key in labels.items() if key}
    if len(set(keys.values())) == 1:
        words = [*(word for label in keys for word in ("--label", label)), "--key", *set(keys.values())]
    else:
        words = [word for label, key in keys.items() for word in ("--label", label, "--key", key)]
    return f"kbc adopt {quoted(*words)}" if keys else None


def _label(run: Run, label: str, key: str, name: str | None) -> Label:
    labels = [known for (known,) in run(cypher.LABELS)]
    if not (nodes := _sample(run, label) if label in labels else []):
        advice = f"Its labels are {some(labels)}." if labels else "Set NEO4J_URI to the server that holds them."
        raise KbcError(f"The graph has no {label} nodes of yours. {advice}")
    properties = sorted({found for node in nodes for found in node})
    for wanted in {key, name or key}.difference(properties):
        raise KbcError(f"{label} nodes have no property {wanted!r}. Choose from {some(properties)}.")
    by_word = {found.lower(): found for found in properties}
    return Label(label, key, name or next((by_word[word] for word in NAMES if word in by_word), key))


def _sample(run: Run, label: str) -> list[dict[str, object]]:
    return [properties for (properties,) in run(cypher.sample(label))]


def _likely_key(nodes: list[dict[str, object]]) -> str | None:
    def is_unique(name: str) -> bool:
        return len({node[name] for node in nodes if type(node.get(name)) in (str, int)}) == len(nodes)

    unique = filter(is_unique, sorted(nodes[0]))
    return min(unique, key=lambda name: (not _ID.fullmatch(name), name.lower() not in NAMES), default=None)
