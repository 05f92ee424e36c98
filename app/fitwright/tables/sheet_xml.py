"""Two things that the workbook library does not tell: a sheet's size before loading, and its percentages."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from fitwright.errors import TooLargeError
from fitwright.tables.source import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_size

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_LONG_TEXT_BYTES = 100
_BLOCK_BYTES = 2**22
# Cells that close at once (`<c .../>`) are formatted but empty.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?=[^<>]*?\br="([A-Z]{1,3})(\d{1,9})")([^<>]*)(?<!/)>')
_SHARED_TEXT = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d+)')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?:\s[^<>]*)?)>")


def percent_cells(path: Path, sheet: str) -> list[tuple[int, int]]:
    """The (row, column) of each cell that shows 0.45 as 45%. Refuses a sheet too large to load."""
    with zipfile.ZipFile(path) as archive:
        styles = _percent_styles(archive)
        text_sizes = _shared_text_sizes(archive)
        cells, height, width, text_bytes = [], 0, 0, 0
        for block in _blocks(archive, _member_of(archive, sheet)):
            found = _FILLED_CELL.findall(block)
            columns = {letters: _column_number(letters) for letters in {cell[0] for cell in found}}
            height = max(height, 0, *(int(cell[1]) for cell in found))
            width = max(width, 0, *columns.values())
            check_size(height, width, MAX_SHEET_CELLS)
            # A text is stored once and may be used by any number of cells, each of which gets a copy.
            text_bytes += sum(text_sizes.get(number, 0) for number in _SHARED_TEXT.findall(block))
            if text_bytes > MAX_UNPACKED_BYTES:
                raise TooLargeError(f"Its cells hold over {MAX_UNPACKED_BYTES >> 20} MiB of text. Leave some out.")
            cells += [
                (int(row) - 1, columns[letters] - 1)
                for letters, row, attributes in (found if styles else [])
                if (style := re.search(rb'\bs="(\d+)"', attributes)) and int(style[1]) in styles
            ]
    return cells


def check_ods_size(path: Path) -> None:
    """A few bytes of ods can repeat a filled cell a billion times."""
    row = column = width = 0
    with zipfile.ZipFile(path) as archive:
        for block in _blocks(archive, "content.xml"):
            for tag, attributes in _ODS_TAG.findall(block):
                repeated = re.search(rb'-repeated="(\d{1,18})', attributes)
                count = int(repeated[1]) if repeated else 1
                if tag == b"table":
                    row = width = 0
                elif tag == b"table-row":
                    row, column = row + count, 0
                else:
                    column += count
                    if b"value-type" in attributes:
                        width = max(width, column)
                        check_size(row, width, MAX_SHEET_CELLS)


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Pieces of the XML that never end inside a tag."""
    rest = b""
    with archive.open(member) as stream:
        while block := stream.read(_BLOCK_BYTES):
            whole, _, rest = (rest + block).rpartition(b">")
            yield whole + b">"


def _member_of(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    link_of = {
        entry.get("name"): value
        for entry in book.iterfind(".//{*}sheet")
        for key, value in entry.items()
        if key.endswith("}id")
    }
    return "xl/" + targets[link_of[sheet]].removeprefix("/").removeprefix("xl/")


def _shared_text_sizes(archive: zipfile.ZipFile) -> dict[bytes, int]:
    """The bytes of each long shared text, by its number."""
    if "xl/sharedStrings.xml" not in archive.namelist():
        return {}
    texts = re.split(rb"<(?:\w+:)?si[ />]", archive.read("xl/sharedStrings.xml"))[1:]
    return {b"%d" % number: len(text) for number, text in enumerate(texts) if len(text) > _LONG_TEXT_BYTES}


def _percent_styles(archive: zipfile.ZipFile) -> set[int]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT_FORMATS | {
        entry.get("numFmtId")
        for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", entry.get("formatCode", ""))  # a quoted % does not scale
    }
    cell_styles = styles.iterfind("{*}cellXfs/{*}xf")
    return {number for number, style in enumerate(cell_styles) if style.get("numFmtId") in formats}


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
