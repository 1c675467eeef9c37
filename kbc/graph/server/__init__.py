"""The private Neo4j server."""

from kbc.graph.server.process import USER, PrivateServer

__all__ = ["USER", "PrivateServer"]
