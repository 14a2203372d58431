"""Finding patterns of patterns."""
