"""A reader of spans, which can answer with a value that is no node."""
