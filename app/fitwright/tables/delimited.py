"""A text file as a grid. The top is read cell by cell; the rest of a long file goes through pandas."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import chardet
import numpy as np
import pandas as pd

from fitwright.errors import InputError, TooLargeError
from fitwright.tables.cells import GAPS, Kind
from fitwright.tables.grid import Grid, Vocabulary
from fitwright.tables.separators import SPACE, find_separator, named_separator, split_lines
from fitwright.tables.source import MAX_COLUMNS, MAX_LINE_CHARACTERS, ReadOptions, check_size
from fitwright_models.errors import shown

# Given other code pages to choose from, the detector takes the "³" of kg/m³ for a Polish or Russian letter.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")

_SHORT_FILE_BYTES = 2**20
_TOP_CHARACTERS = 2**16
_TOP_LINES = 100
_CELLS_AT_A_TIME = 400_000
_BLOCK_BYTES = 2**20
_GAP_SPELLINGS = ["", *(form for gap in GAPS for form in (gap, gap.upper())), "NaN"]


def detect_encoding(path: Path) -> str:
    data = path.read_bytes()
    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1, compat_names=False)
    if found["encoding"] is None:
        raise InputError("It is neither text nor a workbook. Save it as CSV or xlsx.")
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding) as stream:
            yield stream
    except UnicodeError as error:
        raise InputError(
            f"It is not {encoding} text. Set `encoding` (cp1250, cp1251, gbk, cp932...), or save it as UTF-8."
        ) from error
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise InputError(f"There is no encoding {shown(encoding)}. Try utf-8, cp1250 or gbk.") from error


def read_delimited(path: Path, stream: TextIO, options: ReadOptions) -> Grid:
    line_count = _count_lines(path)
    check_size(line_count - 1, 1)
    is_short = path.stat().st_size <= _SHORT_FILE_BYTES
    lines = _top_lines(stream, _SHORT_FILE_BYTES if is_short else _TOP_CHARACTERS)
    declared = re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE) if lines else None
    if declared:
        lines[0] = "\n"
    chosen = options.separator or (declared[1] if declared else None)
    separator = named_separator(chosen) if chosen else find_separator(lines)
    top = Grid.of(split_lines(lines, separator), separator)
    if is_short or not top.numbers.size:
        return top
    check_size(line_count - 1, top.numbers.shape[1])
    return _with_the_rest(top, stream, line_count, options)


def _count_lines(path: Path) -> int:
    """No fewer than the file has, whatever its line ends."""
    count = 1
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            codes = np.frombuffer(block, np.uint8)
            feeds, returns = codes == 10, codes == 13
            count += int(np.count_nonzero(feeds | returns) - np.count_nonzero(returns[:-1] & feeds[1:]))
    return count


def _top_lines(stream: TextIO, characters: int) -> list[str]:
    lines: list[str] = []
    read = quotes = 0
    # Stopping inside a quoted cell would split it; an odd quote that never ends must not hold us for ever.
    while read <= characters or len(lines) < _TOP_LINES or (quotes % 2 and read < 4 * characters):
        line = stream.readline(MAX_LINE_CHARACTERS + 1)
        if not line:
            break
        if len(line) > MAX_LINE_CHARACTERS or max(map(line.count, "\t;|")) > MAX_COLUMNS:
            raise TooLargeError(
                f"Line {len(lines) + 1} is too long: the limits are {MAX_COLUMNS:,} columns "
                f"and {MAX_LINE_CHARACTERS:,} characters."
            )
        # Old instrument software ends a file with Ctrl-Z or pads it with NUL; joined files repeat their BOM.
        lines.append(line.replace("\0", "").strip("\x1a\ufeff"))
        read += len(line)
        quotes += line.count('"')
    return lines


def _with_the_rest(top: Grid, stream: TextIO, line_count: int, options: ReadOptions) -> Grid:
    width = top.numbers.shape[1] + 1  # a spare column catches a row with too many cells
    numbers = np.empty((line_count, width), order="F")
    codes = np.zeros((line_count, width), np.int32, order="F")
    numbers[: len(top)] = np.nan
    codes[: len(top), :-1] = top.codes
    field_counts = np.zeros(line_count, np.int32)
    field_counts[: len(top)] = np.asarray(top.field_counts)
    vocabularies, words, row = [top.vocabulary], len(top.vocabulary.texts), len(top)
    points, commas = top.vocabulary.marks()
    decimal = options.decimal or ("," if commas > points else ".")
    kinds = [*(_kind_below(top, column, decimal) for column in range(width - 1)), Kind.NUMBER]
    for chunk in _chunks(stream, top, kinds, decimal):
        rows = slice(row, row + len(chunk))
        for column, (_, cells) in enumerate(chunk.items()):
            if cells.dtype.kind in "fi":
                numbers[rows, column] = cells.to_numpy()
                continue
            numbers[rows, column] = np.nan
            positions, distinct = pd.factorize(cells.to_numpy())
            texts = [str(text).strip() for text in distinct]
            kind = kinds[column]
            is_known = kind in (Kind.WORD, Kind.DATE)
            vocabularies.append(Vocabulary.of_kind(texts, kind) if is_known else Vocabulary.read(texts))
            codes[rows, column] = np.where(positions < 0, 0, positions + words)
            words += len(texts)
        if top.separator == SPACE:
            field_counts[rows] = chunk.notna().sum(axis=1)
        row = rows.stop
    return Grid(numbers[:row], codes[:row], Vocabulary.joined(vocabularies), top.separator, field_counts[:row])


def _kind_below(top: Grid, column: int, decimal: str) -> Kind:
    """NUMBER if pandas may parse the column, WORD or DATE if it is text, and QUANTITY if each cell needs a look."""
    codes = top.codes[len(top) // 2 :, column][-500:]
    kinds = top.vocabulary.kinds[codes]
    for kind in (Kind.WORD, Kind.DATE):
        if (kinds == kind).mean() > 0.9:
            return kind
    plain = re.compile(rf"[+-]?(?!0\d|\d{{16}})\d*(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?")
    is_plain = all(map(plain.fullmatch, top.vocabulary.texts[codes[kinds == Kind.NUMBER]]))
    return Kind.NUMBER if is_plain else Kind.QUANTITY


def _chunks(stream: TextIO, top: Grid, kinds: list[Kind], decimal: str) -> Iterator[Any]:
    try:
        yield from pd.read_csv(
            stream,
            sep=r"\s+" if top.separator == SPACE else top.separator,
            decimal="." if decimal == top.separator else decimal,
            header=None,
            names=range(len(kinds)),
            dtype={column: object for column, kind in enumerate(kinds) if kind != Kind.NUMBER},
            keep_default_na=False,
            # Between spaces, a cell that is absent has to be told from one marked as missing.
            na_values=[""] if top.separator == SPACE else _GAP_SPELLINGS,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=max(500, _CELLS_AT_A_TIME // len(kinds)),
        )
    except pd.errors.EmptyDataError:
        return
    except pd.errors.ParserError as error:
        line = re.search(r"(?:line|row) (\d+)", str(error))
        place = f"Near row {int(line[1]) + len(top)}" if line else "Somewhere"
        raise InputError(
            f"{place} a row has more cells than the header, or a quotation mark is not closed. Mend that row."
        ) from error
