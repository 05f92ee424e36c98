"""Uploaded bytes to a table, and a table to a file."""
