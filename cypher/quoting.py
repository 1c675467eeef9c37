"""The only two ways in which a user's text enters a statement. Everything else travels as a parameter."""

import re


def identifier(name: str) -> str:
    """Cypher decodes \\uXXXX before it parses, even inside backticks, so each backslash is escaped that way."""
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def literal(text: str) -> str:
    """For queries that travel in a Browser link, which cuts them short at & or # and misreads + and %."""
    escaped = text.replace("\\", "\\u005C\\u005C").replace("'", "\\'")
    return "'" + re.sub(r"[&#%+=;\x00-\x1f\x7f]", lambda match: f"\\u{ord(match[0]):04X}", escaped) + "'"
