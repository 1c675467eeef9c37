"""From a ranker's score to the chance that a proposal is right."""
