"""Every application."""

from typing import TYPE_CHECKING, Literal

from fitwright.applications.declaration import Application
from fitwright.discover import declared

APPLICATIONS: dict[str, Application] = {
    application.name: application for application in declared("fitwright.applications", Application)
}

if TYPE_CHECKING:
    ApplicationName = str
else:
    ApplicationName = Literal[tuple(APPLICATIONS)]
