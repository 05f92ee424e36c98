"""From a request's headers to its caller."""

import asyncio
import time
from collections import Counter
from contextlib import suppress

from fitwright.errors import BusyError, UnauthenticatedError, UnavailableError
from fitwright.services.callers import Caller, digest
from fitwright.services.registry import Registry

MAX_FAILURES_PER_MINUTE = 100
_MOST_REMEMBERED = 100_000


class Doorkeeper:
    """An address that fails too often may, until the minute ends, only use keys that it has used before.

    Guessing is then pointless, and one misconfigured client behind a proxy does not lock out the others.
    """

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._admitted: set[tuple[str, str]] = set()
        self._failures: Counter[str] = Counter()
        self._minute_ends = 0.0

    async def identify(self, authorization: bytes | None, address: str) -> Caller:
        scheme, _, key = (authorization or b"").partition(b" ")
        if scheme.lower() != b"bearer" or not key.strip():
            raise UnauthenticatedError("This needs a key. Send the header 'Authorization: Bearer YOUR_KEY'.")
        key_digest = digest(key.strip())
        caller = self._registry.snapshot.callers.get(key_digest)
        if caller is not None and (address, key_digest) in self._admitted:
            return caller
        return await self._admit(key_digest, address)

    async def _admit(self, key_digest: str, address: str) -> Caller:
        if time.monotonic() > self._minute_ends:
            self._failures.clear()
            self._minute_ends = time.monotonic() + 60
        if self._failures[address] >= MAX_FAILURES_PER_MINUTE:
            raise BusyError(f"This address sent {MAX_FAILURES_PER_MINUTE} wrong keys within a minute. Wait a minute.")
        if key_digest not in self._registry.snapshot.callers:
            with suppress(UnavailableError):  # another process may have made the key a moment ago
                await asyncio.to_thread(self._registry.refresh)
        caller = self._registry.snapshot.callers.get(key_digest)
        if caller is None:
            self._failures[address] += 1
            raise UnauthenticatedError("The key is unknown or has been revoked. Ask an admin for a new one.")
        if len(self._admitted) >= _MOST_REMEMBERED:
            self._admitted.clear()
        self._admitted.add((address, key_digest))
        return caller
