"""Every Cypher statement that kbc runs, and the queries and style for Neo4j Browser."""
