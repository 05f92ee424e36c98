import io
import itertools

import openpyxl
import pytest

from fitwright.tables.reader import read_files
from fitwright.tables.source import ReadOptions, SourceFile


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Reads one file's content, or a dictionary of file names and contents, as one upload."""
    folder, numbers = tmp_path_factory.mktemp("uploads"), itertools.count()

    def read(files, **options):
        sources = []
        for name, content in (files if isinstance(files, dict) else {"results.csv": files}).items():
            path = folder / str(next(numbers))
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            sources.append(SourceFile(name, path))
        return read_files(sources, ReadOptions(**options))

    return read


@pytest.fixture(scope="session")
def cells(read):
    """Like `read`, but gives the values by column name."""
    return lambda files, **options: {column.name: column.cells() for column in read(files, **options).table.columns}


@pytest.fixture(scope="session")
def workbook():
    """The bytes of an xlsx file with these sheets, after `change` has had its way with the workbook."""

    def workbook(sheets, change=lambda book: None):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        change(book)
        stream = io.BytesIO()
        book.save(stream)
        return stream.getvalue()

    return workbook
