"""Neo4j Browser's style, saved queries and links."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from urllib.parse import quote, urlencode

from kbc.cypher.nodes import ENTITY, key_of, stem_of
from kbc.cypher.proposals import IS_SETTLED
from kbc.cypher.quoting import identifier, literal
from kbc.records import Label

_EDGE = {"font-size": "10px", "padding": "3px", "text-color-external": "#000000", "text-color-internal": "#FFFFFF"}
_NODE = {"diameter": "64px", "border-width": "2px", "font-size": "11px", "text-color-internal": "#1B2A38"}
STYLE = {
    "node": {**_NODE, "color": "#D9DEE3", "border-color": "#A5ABB6"},
    "node.Entity": {**_NODE, "color": "#CFE5F7", "border-color": "#5B9BD5", "caption": "{name}"},
    "node.Concept": {**_NODE, "color": "#C9E8C5", "border-color": "#4E9A47", "caption": "{name}", "diameter": "80px"},
    "node.Attribute": {**_NODE, "color": "#FFF1BF", "border-color": "#D4AC2B", "caption": "{name}"},
    "node.ProposedValue": {**_NODE, "color": "#FDE3D0", "border-color": "#F26B1D", "caption": "{name}"},
    "node.KbcRun": {**_NODE, "color": "#EEEEEE", "border-color": "#A5ABB6", "caption": "{command}"},
    "relationship": {**_EDGE, "color": "#A5ABB6", "shaft-width": "1px", "caption": "<type>"},
    "relationship.PROPOSED": {**_EDGE, "color": "#F26B1D", "shaft-width": "3px", "caption": "{relation} {confidence}"},
    "relationship.IS_A": {**_EDGE, "color": "#4E9A47", "shaft-width": "2px", "caption": "<type>"},
    "relationship.HAS_ATTRIBUTE": {**_EDGE, "color": "#D4AC2B", "shaft-width": "1px", "caption": "{role}"},
    "relationship.REJECTED": {**_EDGE, "color": "#5A3A7E", "shaft-width": "1px", "caption": "not {relation}"},
}


def style(adopted: Sequence[Label] = ()) -> dict[str, dict[str, str]]:
    entity = STYLE["node.Entity"]
    return STYLE | {f"node.{label.label}": entity | {"caption": _caption(label)} for label in adopted}


def _caption(label: Label) -> str:
    return " ".join(f"{{{part}}}" for part in (label.name, label.last_name) if part) or label.label


def saved_queries(adopted: Sequence[Label] = ()) -> dict[str, str]:
    folder = files("kbc.cypher").joinpath("queries")
    queries = {file.name: file.read_text("utf-8") for file in sorted(folder.iterdir(), key=lambda file: file.name)}
    # Where Entity is a label of the user's, accepting must not make one.
    barred = any(label.label == ENTITY.label for label in adopted)
    skipped = f"(coalesce(p.kind = 'value', false) OR {IS_SETTLED})" if barred else IS_SETTLED
    queries["accept-one.cypher"] = queries["accept-one.cypher"].replace("SETTLED", skipped)
    return {name: _for_labels(query, [*adopted, ENTITY]) for name, query in queries.items()} if adopted else queries


def _for_labels(query: str, labels: Sequence[Label]) -> str:
    """The files speak of Entity and its key. In backticks, it is kbc's own label alone."""

    def by_label(node: str, text: Callable[[Label], str]) -> str:
        return f"CASE {' '.join(f'WHEN {node}:{identifier(own.label)} THEN {text(own)}' for own in labels)} END"

    def spellings(node: str, label: Label) -> str:
        key = f"toString({key_of(label, node)})"
        return f"[{key}, {literal(label.label + ':')} + {key}{'' if label.key else ', ' + stem_of(label, node)}]"

    def replaced(match: re.Match[str]) -> str:
        node, parameter = match.groups()
        if not node:
            return ":" + "|".join(identifier(label.label) for label in labels)
        if parameter:
            return f"{parameter} IN {by_label(node, partial(spellings, node))}"
        return by_label(node, lambda label: f"toString({key_of(label, node)})")

    return re.sub(r":Entity|(\w+)\.key(?: = (\$\w+))?", replaced, query)


def best_proposals(relations: Sequence[str] = ()) -> str:
    only = f" WHERE p.relation IN [{', '.join(map(literal, relations))}]" if relations else ""
    match = "MATCH (h)-[p:PROPOSED {kbc_kind: 'proposal'}]->(t)"
    return f"{match}{only} RETURN h, p, t ORDER BY p.confidence DESC LIMIT 25"


def link(browser: str, bolt: str, user: str, query: str) -> str:
    """Opens Browser with the address, the user and the query filled in. No parameter takes a password."""
    scheme, _, address = bolt.partition("://")
    parameters = {"dbms": f"{scheme}://{user}@{address}", "cmd": "edit", "arg": query}
    return f"{browser}?{urlencode(parameters, quote_via=quote)}"
