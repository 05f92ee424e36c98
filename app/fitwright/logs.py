"""The log: one JSON object per line on standard error."""

import logging
import re
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)

_KEY = re.compile(r"fw_[0-9a-f]{64}")


class JsonLines(logging.Formatter):
    """A record's `extra={"fields": {...}}` become fields of its line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().encode(errors="replace").decode(),
            "request_id": REQUEST_ID.get(),
            "exception": record.exc_info and self.formatException(record.exc_info).encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        text = orjson.dumps({name: value for name, value in line.items() if value is not None}).decode()
        return _KEY.sub("fw_[hidden]", text)  # headers are never logged, but a key can be pasted anywhere


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("fitwright").setLevel(logging.INFO)
