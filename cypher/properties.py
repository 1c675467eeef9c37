"""Reading and writing the properties of any node or edge, by id."""

from kbc.cypher.quoting import identifier

NODE, EDGE = "(x)", "()-[x]->()"

# By the start of valueType(), the function that parses each temporal type.
PARSERS = {
    "DATE": "date",
    "LOCAL TIME": "localtime",
    "ZONED TIME": "time",
    "LOCAL DATETIME": "localdatetime",
    "ZONED DATETIME": "datetime",
    "DURATION": "duration",
}


def read(element: str) -> str:
    """Each property's name, its parser if it is temporal, and its value. $names may be null, for all."""
    return f"""
    MATCH {element} WHERE id(x) IN $ids
    UNWIND [k IN keys(x) WHERE $names IS NULL OR k IN $names] AS name
    WITH x, name, $parsers[split(replace(valueType(x[name]), 'LIST<', ''), ' NOT NULL')[0]] AS parser
    RETURN id(x), name, parser, CASE
        WHEN parser IS NULL THEN x[name]
        WHEN valueType(x[name]) STARTS WITH 'LIST' THEN [item IN x[name] | toString(item)]
        ELSE toString(x[name]) END
    """


def write(element: str) -> str:
    return f"UNWIND $rows AS row MATCH {element} WHERE id(x) = row[0] SET x += row[1]"


def write_parsed(element: str, name: str, parser: str, is_list: bool) -> str:
    function = identifier(parser)
    value = f"[text IN row[1] | {function}(text)]" if is_list else f"{function}(row[1])"
    return f"UNWIND $rows AS row MATCH {element} WHERE id(x) = row[0] SET x.{identifier(name)} = {value}"
