"""Real servers and databases for the tests."""

import os
from importlib.resources import files

import pytest


def example_file(name):
    return (files("fitwright.examples") / name).read_bytes()


def needs(found, what):
    """Skip where something is not installed, except in CI, which must run everything."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found
