"""Connections to SQLite or PostgreSQL that behave alike."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pydantic_core
import sqlalchemy as sa

from fitwright.errors import InputError, UnavailableError
from fitwright.settings import Settings

_SQLITE_WAIT_S = 60
_JULIAN_DAY_OF_1970 = 2440587.5
_POSTGRES_OPTIONS = {"connect_timeout": 3, "keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 3}


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if url.get_backend_name() not in ("sqlite", "postgresql") or not url.database or url.database == ":memory:":
            raise InputError("FITWRIGHT_DATABASE_URL must name a SQLite file or a PostgreSQL database.")
        try:
            self.engine = sa.create_engine(
                url,
                connect_args={"timeout": _SQLITE_WAIT_S} if self.is_sqlite else _POSTGRES_OPTIONS,
                pool_pre_ping=not self.is_sqlite,
                max_overflow=50 if self.is_sqlite else 10,
                hide_parameters=True,
                json_deserializer=pydantic_core.from_json,  # several times quicker than the standard one
            )
        except ImportError as error:
            raise InputError('PostgreSQL needs its driver. Install it with: pip install ".[postgres]"') from error
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)

    @classmethod
    def of(cls, settings: Settings) -> "Database":
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        if settings.database_url is None:
            file = settings.data_dir.absolute() / "fitwright.db"
            if not file.exists():
                file.touch(mode=0o600)
            return cls(sa.URL.create("sqlite", database=str(file)))
        try:
            url = sa.make_url(settings.database_url.get_secret_value())
        except (sa.exc.ArgumentError, ValueError):
            raise InputError("FITWRIGHT_DATABASE_URL is not a URL like postgresql://user:password@host/name.") from None
        return cls(url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url)

    @property
    def clock(self) -> sa.ColumnElement[float]:
        """Seconds on the database's clock, which every replica shares."""
        if self.is_sqlite:
            return (sa.func.julianday("now", type_=sa.Double) - _JULIAN_DAY_OF_1970) * 86400.0
        return sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with _translated_errors(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, is_bulk: bool = False) -> Iterator[sa.Connection]:
        """One transaction, on disk when the block ends. After bulk ones, call `checkpoint`."""
        with _translated_errors(), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA wal_autocheckpoint = {0 if is_bulk else 1000}")
                # Taking the lock first makes writers queue; taking it midway fails with "database is locked".
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def checkpoint(self) -> None:
        """Copy SQLite's log into its main file. The data is safe either way; this lets the log be reused."""
        if self.is_sqlite:
            with suppress(UnavailableError), self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA journal_size_limit = 67108864")


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0]
        raise UnavailableError(
            "The database is out of reach, or its disk is full. Try again shortly.", reason
        ) from error
    except (sa.exc.DataError, OverflowError) as error:
        raise InputError("A value cannot be stored: a text holds a NUL character, or a number is too large.") from error
