"""The Fitwright service."""

__version__ = "0.1.0"
