"""The Probabilistic Ontology Model (Lao, 2010): concepts and attributes, from parsed text or from triples."""
