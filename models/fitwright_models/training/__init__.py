"""From a table and settings to a validated model."""
