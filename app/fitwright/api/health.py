"""Routes that say whether the service works. They need no key."""

from fastapi import APIRouter

from fitwright import __version__
from fitwright.api.routing import TheHub
from fitwright.errors import UnavailableError
from fitwright.services.views import View

routes = APIRouter(tags=["Operations"])


class Health(View):
    status: str = "ok"
    version: str = __version__


@routes.get("/health", responses={503: {"description": "The examples are still being trained."}})
async def health(hub: TheHub) -> Health:
    """200 once the service can predict."""
    if pending := hub.examples_pending():
        raise UnavailableError(f"The examples are being trained: {', '.join(pending)}.")
    return Health()
