"""Complete a Neo4j knowledge graph: proposed facts with true confidences and reasons."""

from typing import TYPE_CHECKING

from kbc.errors import KbcError
from kbc.settings import Settings

if TYPE_CHECKING:
    from kbc.knowledge_base import KnowledgeBase

__all__ = ["KbcError", "KnowledgeBase", "Settings"]


def __getattr__(name: str) -> object:
    """Importing a numeric package must not load the driver, so the API is loaded on first use."""
    if name == "KnowledgeBase":
        from kbc.knowledge_base import KnowledgeBase

        return KnowledgeBase
    raise AttributeError(f"module 'kbc' has no attribute {name!r}")
