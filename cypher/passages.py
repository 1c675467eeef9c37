"""Reading the chunks that mention nodes."""

from kbc.cypher.facts import is_fact
from kbc.cypher.quoting import identifier

_MENTION = f"{is_fact('f')} AND NOT type(f) IN $ignored"


def chunks(label: str) -> str:
    """Each one's id and length, and the nodes that it is joined to."""
    return f"""
    MATCH (c:{identifier(label)}) WHERE c.text STARTS WITH ''
    RETURN id(c), size(c.text), [(c)-[f]-(n) WHERE {_MENTION} | id(n)]
    """


TEXTS = "UNWIND $ids AS i MATCH (c) WHERE id(c) = i RETURN i, c.text"
