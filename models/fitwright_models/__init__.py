"""Surrogate models: numerics only, with no web, database or plotting code."""
