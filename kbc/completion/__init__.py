"""From gaps to candidates, confidences and proposals."""
