"""Reading and writing the properties of any node or edge, by id."""

from kbc.cypher.quoting import identifier

NODE, EDGE = "(x)", "()-[x]->()"

# For each temporal type, how `v` becomes a text and a zone, and back. The zone travels apart, because Cypher prints
# offsets that it cannot parse, such as Shanghai's +08:05:43 before 1901.
TEMPORAL = {
    "DATE": ("[toString(v)]", "date(v[0])"),
    "LOCAL TIME": ("[toString(v)]", "localtime(v[0])"),
    "LOCAL DATETIME": ("[toString(v)]", "localdatetime(v[0])"),
    "DURATION": ("[toString(v)]", "duration(v[0])"),
    "ZONED TIME": ("[toString(localtime({time: v})), v.timezone]", "time({time: localtime(v[0]), timezone: v[1]})"),
    "ZONED DATETIME": (
        "[toString(datetime({datetime: v, timezone: 'Z'})), v.timezone]",
        "datetime({datetime: datetime(v[0]), timezone: v[1]})",
    ),
}


def read(element: str) -> str:
    """Each property's name, its type if that is temporal, whether it is a list, and its value, or its items' texts.

    $names may be null, for all.
    """
    texts = " ".join(f"WHEN '{name}' THEN {text}" for name, (text, _) in TEMPORAL.items())
    return f"""
    MATCH {element} WHERE id(x) IN $ids
    UNWIND [k IN keys(x) WHERE $names IS NULL OR k IN $names] AS name
    WITH x, name, valueType(x[name]) AS whole
    WITH x, name, whole, head([t IN {list(TEMPORAL)} WHERE replace(whole, 'LIST<', '') STARTS WITH t]) AS type
    RETURN id(x), name, type, whole STARTS WITH 'LIST',
        CASE WHEN type IS NULL THEN x[name] ELSE [v IN [] + x[name] | CASE type {texts} END] END
    """


def write(element: str) -> str:
    return f"UNWIND $rows AS row MATCH {element} WHERE id(x) = row[0] SET x += row[1]"


def write_temporal(element: str, name: str, value_type: str, is_list: bool) -> str:
    value = f"[v IN row[1] | {TEMPORAL[value_type][1]}]{'' if is_list else '[0]'}"
    return f"UNWIND $rows AS row MATCH {element} WHERE id(x) = row[0] SET x.{identifier(name)} = {value}"


def parse_temporal(value_type: str) -> str:
    """From $text to the form that `read` gives."""
    function = value_type.removeprefix("ZONED ").replace(" ", "").lower()
    return f"WITH {function}($text) AS v RETURN {TEMPORAL[value_type][0]}"
