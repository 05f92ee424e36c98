"""One module per use case. The API and the pages both call these."""
