"""Neo4j Browser's style, saved queries and links."""

from collections.abc import Sequence
from importlib.resources import files
from urllib.parse import quote, urlencode

from kbc.cypher.quoting import literal

_EDGE = {
    "font-size": "10px",
    "padding": "3px",
    "text-color-external": "#000000",
    "text-color-internal": "#FFFFFF",
}
_NODE = {"diameter": "64px", "border-width": "2px", "font-size": "11px", "text-color-internal": "#1B2A38"}
STYLE = {
    "node": {**_NODE, "color": "#D9DEE3", "border-color": "#A5ABB6"},
    "node.Entity": {**_NODE, "color": "#CFE5F7", "border-color": "#5B9BD5", "caption": "{name}"},
    "node.Concept": {**_NODE, "color": "#C9E8C5", "border-color": "#4E9A47", "caption": "{name}", "diameter": "80px"},
    "node.Attribute": {**_NODE, "color": "#FFF1BF", "border-color": "#D4AC2B", "caption": "{name}"},
    "node.KbcRun": {**_NODE, "color": "#EEEEEE", "border-color": "#A5ABB6", "caption": "{command}"},
    "relationship": {**_EDGE, "color": "#A5ABB6", "shaft-width": "1px", "caption": "<type>"},
    "relationship.PROPOSED": {
        **_EDGE,
        "color": "#F26B1D",
        "shaft-width": "3px",
        "caption": "{relation} {confidence}",
    },
    "relationship.IS_A": {**_EDGE, "color": "#4E9A47", "shaft-width": "2px", "caption": "<type>"},
    "relationship.HAS_ATTRIBUTE": {**_EDGE, "color": "#D4AC2B", "shaft-width": "1px", "caption": "{role}"},
    "relationship.REJECTED": {**_EDGE, "color": "#5A3A7E", "shaft-width": "1px", "caption": "not {relation}"},
}


def saved_queries() -> dict[str, str]:
    folder = files("kbc.cypher").joinpath("queries")
    return {file.name: file.read_text("utf-8") for file in sorted(folder.iterdir(), key=lambda file: file.name)}


def best_proposals(relations: Sequence[str] = ()) -> str:
    only = f" WHERE p.relation IN [{', '.join(map(literal, relations))}]" if relations else ""
    match = "MATCH (h)-[p:PROPOSED {kbc_kind: 'proposal'}]->(t)"
    return f"{match}{only} RETURN h, p, t ORDER BY p.confidence DESC LIMIT 25"


def link(browser: str, bolt: str, user: str, query: str) -> str:
    """Opens Browser with the address, the user and the query filled in. No parameter takes a password."""
    scheme, _, address = bolt.partition("://")
    parameters = {"dbms": f"{scheme}://{user}@{address}", "cmd": "edit", "arg": query}
    return f"{browser}?{urlencode(parameters, quote_via=quote)}"
