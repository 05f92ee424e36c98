"""Designed experiments: planning runs, analysing them, and searching a model for the best recipe."""
