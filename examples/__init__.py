"""Sample data, installed with kbc for its demo."""
