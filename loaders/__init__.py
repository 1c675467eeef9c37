"""Files in, facts out. Knows nothing of Neo4j or torch."""
