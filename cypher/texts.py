"""Reading the nodes' texts. An adopted node's own `text` is never written: what is imported goes to `kbc_text`."""

from kbc.cypher.quoting import identifier

OWN, BESIDE = "text", "kbc_text"

ANY = f"CALL db.propertyKeys() YIELD propertyKey WHERE propertyKey IN ['{OWN}', '{BESIDE}'] RETURN count(*) > 0"


def read(label: str) -> str:
    """Cut to $longest characters, unless that is null. A row each, as the server would hold a list in memory."""
    return f"""
    MATCH (n:{identifier(label)}) WITH n, coalesce(n.{BESIDE}, n.{OWN}) AS text WHERE text STARTS WITH ''
    RETURN id(n), CASE WHEN $longest IS NULL THEN text ELSE left(text, $longest) END
    """
