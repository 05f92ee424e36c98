"""Arrays to figures. matplotlib is only imported when one is drawn, which never happens in a web worker."""
