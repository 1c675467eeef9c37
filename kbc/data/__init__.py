"""The graph as arrays, and what can be counted in it without fitting a model."""
