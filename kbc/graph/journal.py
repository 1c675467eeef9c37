"""Removing edges and changing properties, so that undo can put them back.

Each change is recorded in the transaction that makes it. The record is compressed text on the run's node: it adds no
node, edge or label, and no query for the user's own data can match it.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from kbc.cypher import journal as cypher
from kbc.cypher import texts
from kbc.cypher.properties import EDGE, NODE
from kbc.cypher.runs import RELY_ON
from kbc.graph import batches, properties, proposed_values
from kbc.graph.connection import Run
from kbc.graph.lock import GRAPH_FORMAT
from kbc.graph.nodes import Directory, Reference, located
from kbc.graph.properties import Properties

PAGE = 2_000  # elements, which undo puts back in one transaction
_MAKERS = frozenset({"kbc_run", "kbc_named_by"})  # the runs that wrote a node
_IDENTIFYING = ("kbc_run", "relation")  # tell apart kbc's edges of one type between two nodes


@dataclass(frozen=True)
class Entry:
    nodes: tuple[Reference, ...]  # the node, or the edge's head and tail
    type: str | None  # of the edge
    before: Properties
    after: Properties | None  # None if the edge was removed

    @property
    def is_proposal(self) -> bool:
        """Then it is restored if it still stands, and holds up no other run's undo."""
        return self.before.get("kbc_kind") == "proposal"

    @property
    def is_text(self) -> bool:
        return not (self.type or self.before.keys().isdisjoint((texts.OWN, texts.BESIDE)))

    @property
    def subjects(self) -> set[tuple[object, ...]]:
        """Entries that share one must be undone in order."""
        return {(self.nodes, self.type, name) for name in ([None] if self.type else self.before)}


class Journal:
    """Of one run, within one transaction. Edges with an end that kbc does not work on are left as they are."""

    def __init__(self, run: Run, run_id: str) -> None:
        self.run, self.run_id = run, run_id

    def remove_edges(self, ids: Collection[int]) -> int:
        edges = self._edges(ids, None)
        if edges:
            self._record(edges.values())
            self.run(cypher.DELETE_EDGES, ids=list(edges))
        return len(edges)

    def change_edges(self, ids: Collection[int], new: Properties) -> None:
        if edges := self._edges(ids, [*new, *_IDENTIFYING]):
            self._record(Entry(e.nodes, e.type, dict.fromkeys(new) | e.before, e.before | new) for e in edges.values())
            properties.write(self.run, EDGE, dict.fromkeys(edges, new))

    def change_nodes(self, changes: Mapping[int, Properties]) -> None:
        """None removes a property."""
        if not changes:
            return
        references = Directory(self.run).references(changes)
        old = properties.read(self.run, NODE, changes, _MAKERS.union(*changes.values()))
        self._rely_on(own.get(name) for own in old.values() for name in _MAKERS)
        self._record(
            Entry((references[id_],), None, {name: old[id_].get(name) for name in new}, new)
            for id_, new in changes.items()
        )
        properties.write(self.run, NODE, changes)

    def pages(self) -> int:
        return self.run(cypher.COUNT_PAGES, run=self.run_id)[0][0]

    def page(self, number: int) -> list[Entry]:
        ((text,),) = self.run(cypher.READ_PAGE, run=self.run_id, name=_page_name(number))
        rows = json.loads(zlib.decompress(base64.b64decode(text)))
        return [Entry(tuple(Reference(*node) for node in nodes), *rest) for nodes, *rest in rows]

    def revert_last_page(self) -> list[int]:
        """Returns the edges that were restored. A property that someone has changed since keeps their value."""
        number = self.pages()
        page = self.page(number)
        proposed_values.ensure(self.run, filter(None, (e.before.get("kbc_value") for e in page if e.is_proposal)))
        placed = with_ids(self.run, page)
        restored = self._restore([(entry, ids) for entry, ids in placed if entry.after is None])
        nodes = [(entry, ids[0]) for entry, ids in placed if entry.type is None]
        changed = [(entry, ids) for entry, ids in placed if entry.type and entry.after is not None]
        edges = [(changed[place][0], id_) for place, id_, *_ in edges_between(self.run, changed)]
        self._revert(NODE, nodes)
        reverted = self._revert(EDGE, edges)
        self.run(cypher.WRITE_PAGE, run=self.run_id, page={_page_name(number): None, "kbc_pages": number - 1})
        return restored + reverted

    def _edges(self, ids: Collection[int], names: Collection[str] | None) -> dict[int, Entry]:
        if not ids:
            return {}
        rows = self.run(cypher.ENDS, ids=list(ids))
        references = Directory(self.run).references({end for _, h, _, t, _ in rows for end in (h, t)})
        old = properties.read(self.run, EDGE, ids, names)
        edges = {
            id_: Entry((references[h], references[t]), edge_type, old[id_], None)
            for id_, h, edge_type, t, _ in rows
            if h in references and t in references
        }
        self._rely_on(run for id_, *_, runs in rows if id_ in edges and not edges[id_].is_proposal for run in runs)
        return edges

    def _rely_on(self, runs: Iterable[object]) -> None:
        if others := sorted({run for run in runs if isinstance(run, str)}):
            self.run(RELY_ON, run=self.run_id, others=others)

    def _record(self, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        # A kbc that knows no journal would undo the run and lose it, so it must refuse the graph.
        graph_format = None if all(entry.is_proposal for entry in entries) else GRAPH_FORMAT
        rows = [json.dumps(list(vars(entry).values()), ensure_ascii=False) for entry in entries]
        for page in batches.split(rows, PAGE, map(batches.cost_of, rows)):
            ((number,),) = self.run(cypher.ADD_PAGE, run=self.run_id, format=graph_format)
            packed = base64.b64encode(zlib.compress(f"[{','.join(page)}]".encode())).decode()
            self.run(cypher.WRITE_PAGE, run=self.run_id, page={_page_name(number): packed})

    def _restore(self, removed: list[tuple[Entry, list[int]]]) -> list[int]:
        by_type = defaultdict(list)
        for row in _rows(removed):
            by_type[row[2]].append(row)
        created = {
            id_: removed[place][0].before
            for edge_type, rows in reversed(by_type.items())
            for place, id_ in self.run(cypher.create_edges(edge_type), rows=rows)
        }
        properties.write(self.run, EDGE, created)
        return list(created)

    def _revert(self, element: str, changed: list[tuple[Entry, int]]) -> list[int]:
        old = revertible(self.run, element, changed)
        properties.write(self.run, element, old)
        return list(old)


def revertible(run: Run, element: str, changed: list[tuple[Entry, int]]) -> dict[int, Properties]:
    """The earlier properties of the elements that still have what the entry gave them."""
    names = {name for entry, _ in changed for name in entry.after or ()}
    now = properties.read(run, element, [id_ for _, id_ in changed], names)
    return {
        id_: entry.before
        for entry, id_ in changed
        if all(now[id_].get(name) == value for name, value in (entry.after or {}).items())
    }


def with_ids(run: Run, entries: list[Entry]) -> list[tuple[Entry, list[int]]]:
    """The entries whose nodes are still there, each with their ids."""
    ids = located(run, {node for entry in entries for node in entry.nodes})
    return [(entry, [ids[node] for node in entry.nodes]) for entry in entries if all(n in ids for n in entry.nodes)]


def edges_between(run: Run, placed: list[tuple[Entry, list[int]]]) -> list[list[Any]]:
    """The edges like each entry's: its position, and their id, kind and run."""
    return run(cypher.FIND_EDGES, rows=list(_rows(placed)))


def _rows(placed: list[tuple[Entry, list[int]]]) -> Iterator[tuple[int, int, str, int]]:
    return ((place, ids[0], entry.type, ids[1]) for place, (entry, ids) in enumerate(placed) if entry.type)


def _page_name(number: int) -> str:
    return f"kbc_journal_{number}"
