"""The first thing that a request meets: the key check, the limit on its size, and the direct routes."""

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fitwright.api.access import Doorkeeper
from fitwright.api.hub import Hub
from fitwright.api.problems import Reply, reply_to_error
from fitwright.api.routing import DIRECT_ROUTES, Call, DirectRoute
from fitwright.errors import NotFoundError, TooLargeError
from fitwright.tables.source import MAX_JSON_BYTES, MAX_UPLOAD_BYTES

GUARDED = ("/api/v1/", "/v2/models")
MAX_OPEN_BYTES = 2**16  # for routes that need no key
_MOST_PATHS_REMEMBERED = 10_000


class Gateway:
    def __init__(self, app: ASGIApp, hub: Hub) -> None:
        self._app, self._hub = app, hub
        self._doorkeeper = Doorkeeper(hub.registry)
        self._routes: dict[str, tuple[DirectRoute, dict[str, str]] | None] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def send_noting_start(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            reply = await self._answer(scope, receive, send_noting_start)
        except ClientDisconnect:
            return None
        except Exception as error:
            if started:
                raise
            reply = reply_to_error(error, scope["path"])
        if reply is not None:
            await _send(reply, send)
        return None

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> Reply | None:
        path, headers = scope["path"], dict(scope["headers"])
        limit, direct = MAX_OPEN_BYTES, None
        if path.startswith(GUARDED):
            address = scope["client"][0] if scope.get("client") else ""
            scope["caller"] = await self._doorkeeper.identify(headers.get(b"authorization"), address)
            direct = self._direct_route(path) if scope["method"] == "POST" else None
            is_upload = direct is None and headers.get(b"content-type", b"").startswith(b"multipart/")
            limit = MAX_UPLOAD_BYTES if is_upload else MAX_JSON_BYTES
        if "\0" in path:
            raise NotFoundError("Nothing has a NUL character in its name.")
        declared = headers.get(b"content-length")
        if declared is None:
            receive = _limited(receive, limit)
        elif int(declared) > limit:
            raise _too_large(limit)
        if direct is None:
            await self._app(scope, receive, send)
            return None
        route, parameters = direct
        return await route.handle(Call(self._hub, scope["caller"], parameters, headers, await _body(receive)))

    def _direct_route(self, path: str) -> tuple[DirectRoute, dict[str, str]] | None:
        if path not in self._routes:
            if len(self._routes) >= _MOST_PATHS_REMEMBERED:
                self._routes.clear()
            matches = ((route, route.pattern.match(path)) for route in DIRECT_ROUTES)
            self._routes[path] = next(((route, match.groupdict()) for route, match in matches if match), None)
        return self._routes[path]


def _too_large(limit: int) -> TooLargeError:
    size = f"{limit // 2**20} MB" if limit >= 2**20 else f"{limit // 2**10} kB"
    return TooLargeError(f"The request is larger than the limit of {size}. Send less at a time.")


def _limited(receive: Receive, limit: int) -> Receive:
    received = 0

    async def receive_counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise _too_large(limit)
        return message

    return receive_counting


async def _body(receive: Receive) -> bytes:
    pieces = []
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        pieces.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(pieces)


async def _send(reply: Reply, send: Send) -> None:
    headers = [(b"content-type", reply.content_type.encode()), (b"content-length", b"%d" % len(reply.body))]
    if reply.headers:
        headers += [(name.lower().encode(), value.encode()) for name, value in reply.headers.items()]
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    await send({"type": "http.response.body", "body": reply.body})
