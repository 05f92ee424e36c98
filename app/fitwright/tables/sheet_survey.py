"""Two things that the workbook library does not tell: a sheet's size before loading, and its percentages."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import xlrd

from fitwright.errors import TooLargeError
from fitwright.tables.source import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_size

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_LONG_TEXT_BYTES = 100
_BLOCK_BYTES = 2**22
# Cells that close at once (`<c .../>`) are formatted but empty.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?=[^<>]*?\br="([A-Z]{1,3})(\d{1,9})")([^<>]*)(?<!/)>')
_SHARED_TEXT = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d+)')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?:\s[^<>]*)?)>")


# The (row, column) of each cell that shows 0.45 as 45%.
Percentages = list[tuple[int, int]]


def survey_xlsx(path: Path, sheet: str) -> Percentages:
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


def survey_ods(path: Path) -> list[Percentages]:
    """For each sheet. A few bytes of ods can repeat a filled cell a billion times."""
    sheets: list[Percentages] = [[]]
    rows, column, width, cells, earlier_cells = range(0), 0, 0, 0, 0
    with zipfile.ZipFile(path) as archive:
        for block in _blocks(archive, "content.xml"):
            for tag, attributes in _ODS_TAG.findall(block):
                repeated = re.search(rb'-repeated="(\d{1,18})', attributes)
                count = int(repeated[1]) if repeated else 1
                if tag == b"table":
                    sheets.append([])
                    rows, width, cells, earlier_cells = range(0), 0, 0, earlier_cells + cells
                elif tag == b"table-row":
                    rows, column = range(rows.stop, rows.stop + count), 0
                else:
                    column += count
                    if b"value-type" in attributes:
                        width = max(width, column)
                        cells = rows.stop * width
                        check_size(rows.stop, width, MAX_SHEET_CELLS - earlier_cells)
                    if b'value-type="percentage"' in attributes:
                        sheets[-1] += product(rows, range(column - count, column))
    return sheets[1:]


def survey_xls(path: Path) -> list[Percentages]:
    """For each worksheet. Unlike the workbook library, xlrd spends no memory on the gaps between filled cells."""
    sheets, cells = [], 0
    options = {"formatting_info": True, "ragged_rows": True, "on_demand": True, "ignore_workbook_corruption": True}
    with xlrd.open_workbook(path, logfile=io.StringIO(), **options) as book:
        formats = {key for key, entry in book.format_map.items() if _is_percent(entry.format_str or "")}
        styles = {number for number, style in enumerate(book.xf_list) if style.format_key in formats}
        for number in range(book.nsheets):
            sheet = book.sheet_by_index(number)
            filled = [
                (row, column)
                for row in range(sheet.nrows)
                for column, kind in enumerate(sheet.row_types(row))
                if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)
            ]
            height, width = (max((cell[axis] + 1 for cell in filled), default=0) for axis in (0, 1))
            check_size(height, width, MAX_SHEET_CELLS - cells)
            cells += height * width
            sheets.append([cell for cell in filled if styles and sheet.cell_xf_index(*cell) in styles])
            book.unload_sheet(number)
    return sheets


def _is_percent(format_code: str) -> bool:
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", format_code)  # a quoted % does not scale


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
        if _is_percent(entry.get("formatCode", ""))
    }
    cell_styles = styles.iterfind("{*}cellXfs/{*}xf")
    return {number for number, style in enumerate(cell_styles) if style.get("numFmtId") in formats}


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
