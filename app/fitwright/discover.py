"""Collects the declarations that a package's modules make."""

import importlib
import pkgutil
from typing import Any


def declared(package: str, kind: type) -> list[Any]:
    found: dict[int, Any] = {}
    for entry in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if entry.name not in ("catalogue", "app", "trainer"):
            module = importlib.import_module(f"{package}.{entry.name}")
            found |= {id(value): value for value in vars(module).values() if isinstance(value, kind)}
    return list(found.values())
