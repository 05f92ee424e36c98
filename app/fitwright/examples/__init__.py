"""Example data with its credits, and the models that `--demo` trains from it."""
