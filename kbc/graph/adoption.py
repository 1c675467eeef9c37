"""Work on the user's own nodes, in place. Nothing is written but the run that records which they are."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace

import numpy as np

from kbc.cypher.columns import NAMES
from kbc.cypher.facts import RELATION_TYPES
from kbc.data.facts import positions
from kbc.errors import KbcError
from kbc.graph.columns import read_contents
from kbc.graph.connection import Connection, Run
from kbc.graph.layouts import Layout
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory, adopted_labels, adopted_names
from kbc.graph.runs import recorded
from kbc.records import Adopted, Label
from kbc.runtime.wording import nearest, quoted, some


def adopt(
    graph: Connection, keys: Mapping[str, str | None], names: Mapping[str, str], ignore: Collection[str]
) -> Adopted:
    """Without `keys`, the suggested labels. A key of None is chosen too."""
    if not isinstance(keys, Mapping) or names.keys() - keys.keys():
        raise KbcError("Give each label to adopt with its key property, as in `kbc adopt --label Person --key id`.")

    def checked(run: Run) -> tuple[list[Label], Adopted]:
        layout, earlier = Layout(run), adopted_labels(run)
        new = [_label(layout, label, key, names.get(label)) for label, key in keys.items()]
        ignored = sorted({*adopted_names(run, "ignored"), *ignore})
        others = [] if new and not ignore else layout.suggested([label.label for label in earlier + new])
        new = new or [label for label in others if label.label not in ignored]
        if not (new or earlier):
            raise KbcError("The graph has no nodes of yours to adopt. Set NEO4J_URI to the server that holds them.")
        _check_known(run, ignore, [*(label.label for label in others), *layout.sources])
        labels = list({label.label: label for label in earlier + new}.values())
        return new, _described(run, layout, labels, ignored)

    new, result = graph.reading(checked)
    labels = [{name: value for name, value in asdict(label).items() if value or name != "last_name"} for label in new]
    settings = {"labels": labels, "sources": result.sources, "ignored": result.ignored}
    # A kbc that knows only plain keys and names would fail on the others, and would read what is to be ignored.
    is_new = bool(ignore) or any(label.last_name or not label.key for label in new)
    with sole_writer(graph), recorded(graph, "adopt", settings, new_format=is_new) as run:
        run.summary = some([*(label.label for label in new), *(f"without {name}" for name in ignore)])
    return replace(result, run=run.id)


def unadopted(graph: Connection) -> dict[str, str | None]:
    """The labels that `adopt` would add, each with its key property, if it has one."""
    found = graph.reading(lambda run: Layout(run).suggested([label.label for label in adopted_labels(run)]))
    return {label.label: label.key for label in found}


def _described(run: Run, layout: Layout, labels: list[Label], ignored: list[str]) -> Adopted:
    """Reading the nodes also checks their keys."""
    directory, adopted = Directory(run, labels), [label.label for label in labels]
    nodes, counts = directory.everyone(), Counter[str]()
    for kind, count in Counter(nodes.kinds).items():
        counts.update(dict.fromkeys(nodes.labels[kind], count))
    uses = read_contents(directory, positions(np.array(nodes.ids, np.int64)), ignored).uses
    others = [
        word for label in layout.suggested(adopted) if label.label not in ignored for word in ("--label", label.label)
    ]
    sources = [label for label in layout.sources if label not in adopted + ignored]
    more = f"kbc adopt {quoted(*others)}" if others else None
    return Adopted(labels, {label: counts[label] for label in adopted}, more, "", uses, sources, ignored)


def _check_known(run: Run, ignore: Collection[str], labels: list[str]) -> None:
    known = [*(name for query in (NAMES, RELATION_TYPES) for (name,) in run(query)), *labels] if ignore else []
    for name in sorted(set(ignore).difference(known)):
        hint = f"Did you mean {close}?" if (close := nearest(name, known, 0.5)) else "Check its spelling."
        raise KbcError(f"The graph has no property, edge type or unadopted label {name!r} to ignore. {hint}")


def _label(layout: Layout, label: str, key: str | None, name: str | None) -> Label:
    """`name` may be two properties, as in firstName+lastName."""
    if not (label and layout.sample(label)) or label == "KbcRun":
        labels = sorted(layout.sizes)
        advice = f"Its labels are {some(labels)}." if labels else "Set NEO4J_URI to the server that holds them."
        raise KbcError(f"The graph has no {label} nodes of yours. {advice}")
    properties = layout.properties(label)
    parts = [] if name is None else [name] if name in properties else name.split("+", 1)
    for wanted in {key, *parts}.difference([None, *properties]):
        raise KbcError(f"{label} nodes have no property {wanted!r}. Choose from {some(properties)}.")
    found = layout.label(label, key)
    return Label(label, found.key, *parts) if parts else found
