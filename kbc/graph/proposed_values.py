"""ProposedValue nodes, and the entities that they become when they are accepted."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from kbc.cypher import facts, nodes
from kbc.cypher import proposed_values as cypher
from kbc.errors import KbcError
from kbc.graph import batches
from kbc.graph.connection import Connection, Run
from kbc.graph.nodes import Directory, value_ids
from kbc.records import Proposal


def ensure(run: Run, values: Iterable[Sequence[str]]) -> dict[str, int]:
    """The ids of the nodes for these rows of value, name and run. Those that are missing are created."""
    if not (rows := {row[0]: list(row) for row in values}):
        return {}
    ids = value_ids(run, rows)
    created = run(cypher.CREATE, rows=[row for value, row in rows.items() if value not in ids])
    return ids | {row[0]: row[1] for row in created}


def delete_unused(graph: Connection) -> None:
    batches.drain(graph, "Removing unused values", cypher.FIND_UNUSED, cypher.DELETE_UNUSED)


def check_acceptable(proposals: Collection[Proposal], run: Run) -> None:
    """Where Entity is a label of the user's, kbc makes no such node."""
    directory = Directory(run)
    for proposal in proposals if not directory.makes_entities else ():
        if proposal.kind == "value" and not _existing(directory, proposal.relation, [proposal.tail]):
            raise KbcError(
                f"Accepting {proposal.tail} would create an Entity node, and Entity is one of your own labels. Nothing "
                f"was decided. Create a node with the key {proposal.tail} yourself, and accept it again."
            )


def as_entities(run: Run, relation: str, names: Mapping[str, str], run_id: str) -> dict[str, int]:
    """The node for each value of a relation: the one that has it as its key, or else a new Entity with its name."""
    ids = _existing(Directory(run), relation, names)
    if new := [value for value in names if value not in ids]:
        run(nodes.CREATE, keys=new, names=[names[value] for value in new], run=run_id)
        ids |= zip(*run(nodes.ENTITY_IDS, keys=new)[0], strict=True)
    return ids


def labels_of_tails(run: Run, relation: str) -> set[str]:
    return {label for (label,) in run(facts.labels_of_tails(relation))}


def _existing(directory: Directory, relation: str, values: Collection[str]) -> dict[str, int]:
    """An adopted node counts only if the relation leads to its label: the year 1999 is not the person with that id."""
    ids = dict(zip(*directory.run(nodes.ENTITY_IDS, keys=list(values))[0], strict=True))
    if holders := directory.adopted_with(values):
        usual = labels_of_tails(directory.run, relation)
        fitting = {
            value: [node.id for node in own if usual.intersection(node.labels)] for value, own in holders.items()
        }
        ids |= {value: own[0] for value, own in fitting.items() if len(own) == 1}
    return ids
