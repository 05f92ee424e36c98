"""The named prediction endpoints, one declaration each."""
