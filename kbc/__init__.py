"""Complete a Neo4j knowledge graph: proposed facts with true confidences and reasons."""

from kbc.errors import KbcError
from kbc.settings import Settings
lazy from kbc.knowledge_base import KnowledgeBase  # importing a numeric package must not load the driver

__all__ = ["KbcError", "KnowledgeBase", "Settings"]
