"""One file per model family, and their catalogue."""
