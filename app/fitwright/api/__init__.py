"""HTTP: routes that parse, call a service and reply."""
