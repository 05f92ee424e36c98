"""Every family. The union of their specs is the request schema, the OpenAPI page and the stored job."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Annotated, Union

from pydantic import Field

from fitwright_models import families
from fitwright_models.families.base import Method

FAMILIES: tuple[type[Method], ...] = tuple(
    spec
    for found in pkgutil.iter_modules(families.__path__)
    if found.name not in ("base", "catalogue")
    for module in [importlib.import_module(f"{families.__name__}.{found.name}")]
    for spec in vars(module).values()
    if isinstance(spec, type)
    and issubclass(spec, Method)
    and spec.__module__ == module.__name__
    and isinstance(spec.model_fields["family"].default, str)
)

if TYPE_CHECKING:
    AnyMethod = Method
else:
    AnyMethod = Annotated[Union[FAMILIES], Field(discriminator="family")]  # noqa: UP007
