"""The rest of a long text file, parsed by pandas in blocks on several threads, straight into a grid."""

import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TextIO

import numpy as np
import pandas as pd

from fitwright.errors import InputError
from fitwright.tables.cells import GAPS, Kind, tidied
from fitwright.tables.grid import Grid, Vocabulary
from fitwright.tables.separators import SPACE

_BLOCK_CHARACTERS = 2**20
_BLOCK_CHARACTERS_PER_COLUMN = 4_000
_JUDGED_ROWS = 150
_THREADS = min(4, os.cpu_count() or 1)
_GAP_SPELLINGS = ["", "NaN", *GAPS, *map(str.upper, GAPS)]


def with_the_rest(top: Grid, stream: TextIO, line_count: int, decimal: str | None) -> Grid:
    """`top` and the rows that `stream` still holds; the file has no more than `line_count` lines."""
    width = top.numbers.shape[1]
    points, commas = top.vocabulary.marks()
    decimal = decimal or ("," if commas > points else ".")
    if decimal == top.separator:
        decimal = "."  # such numbers are in quotation marks, and are read cell by cell
    kinds = [_kind_below(top, column, decimal) for column in range(width)]
    numbers = np.empty((line_count, width), order="F")
    codes = np.zeros((line_count, width), np.int32, order="F")
    field_counts = np.zeros(line_count, np.int32)
    row = len(top)
    numbers[:row], codes[:row], field_counts[:row] = top.numbers, top.codes, np.asarray(top.field_counts)
    vocabularies, words = [top.vocabulary], len(top.vocabulary.texts)
    size = max(_BLOCK_CHARACTERS, _BLOCK_CHARACTERS_PER_COLUMN * width)
    try:
        for columns in _in_parallel(partial(_parse, str(top.separator), decimal, kinds), _blocks(stream, size)):
            rows = slice(row, row + len(columns[0]))
            for position, cells in enumerate(columns):
                if cells.dtype.kind in "fi":
                    numbers[rows, position] = cells
                    continue
                numbers[rows, position] = np.nan
                found, vocabulary = _coded(cells, kinds[position])
                codes[rows, position] = np.where(found < 0, 0, found + words)
                vocabularies.append(vocabulary)
                words += len(vocabulary.texts)
            if top.separator == SPACE:
                field_counts[rows] = sum(pd.notna(cells) for cells in columns)
            row = rows.stop
    except pd.errors.ParserError as error:
        raise InputError(_explained(str(error), row)) from error
    return Grid(numbers[:row], codes[:row], Vocabulary.joined(vocabularies), top.separator, field_counts[:row])


def _kind_below(top: Grid, column: int, decimal: str) -> Kind:
    """NUMBER if pandas may parse the column, WORD or DATE if it is text, and QUANTITY if each cell needs a look."""
    codes = top.codes[len(top) // 2 :, column][-_JUDGED_ROWS:]
    kinds = top.vocabulary.kinds[codes]
    for kind in (Kind.WORD, Kind.DATE):
        if (kinds == kind).mean() > 0.9:
            return kind
    plain = re.compile(rf"[+-]?(?!0\d|\d{{16}})\d*(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?")
    is_plain = all(map(plain.fullmatch, top.vocabulary.texts[codes[kinds == Kind.NUMBER]]))
    # Between semicolons, 1.234 may be a thousand and more, unless other numbers have shown a decimal point.
    is_unsettled = top.separator == ";" and decimal == "." and not top.vocabulary.marks()[0]
    return Kind.NUMBER if is_plain and not is_unsettled else Kind.QUANTITY


def _blocks(stream: TextIO, size: int) -> Iterator[bytes]:
    """Whole lines, never ending inside quotation marks."""
    while text := stream.read(size):
        lines = [text, stream.readline()]
        quotes = sum(line.count('"') for line in lines if '"' in line)
        while quotes % 2 and (line := stream.readline()):
            lines.append(line)
            quotes += line.count('"')
        yield "".join(lines).encode()


def _in_parallel(parse: Callable[[bytes], list[np.ndarray]], blocks: Iterator[bytes]) -> Iterator[list[np.ndarray]]:
    """In order, and with only a few blocks in memory at a time."""
    with ThreadPoolExecutor(_THREADS) as pool:
        waiting: deque[Future[list[np.ndarray]]] = deque()
        for block in blocks:
            waiting.append(pool.submit(parse, block))
            if len(waiting) > _THREADS:
                yield waiting.popleft().result()
        for future in waiting:
            yield future.result()


def _parse(separator: str, decimal: str, kinds: list[Kind], block: bytes) -> list[np.ndarray]:
    # A made-up first row fixes the width: pandas would take the extra cells of a real one for an index.
    first_row = (separator.join("0" * len(kinds)) + "\n").encode()
    frame: Any = pd.read_csv(
        io.BytesIO(first_row + block),
        sep=r"\s+" if separator == SPACE else separator,
        decimal=decimal,
        header=None,
        dtype={column: object for column, kind in enumerate(kinds) if kind != Kind.NUMBER} or None,
        keep_default_na=False,
        # Between spaces, a cell that is absent has to be told from one marked as missing.
        na_values=[""] if separator == SPACE else _GAP_SPELLINGS,
        skip_blank_lines=False,
        skipinitialspace=b" " in block,  # it slows the parser by half
        low_memory=False,
    )
    return [cells.to_numpy()[1:] for _, cells in frame.items()]


def _coded(cells: np.ndarray, kind: Kind) -> tuple[np.ndarray, Vocabulary]:
    """Each cell's place in a vocabulary, or -1 if it is empty."""
    found, distinct = pd.factorize(cells)
    is_text = kind in (Kind.WORD, Kind.DATE)
    texts = tidied(list(map(str.strip, distinct if is_text else map(str, distinct))), has_guards=True)
    return found, Vocabulary.of_kind(texts, kind) if is_text else Vocabulary.read(texts)


def _explained(error: str, rows_before: int) -> str:
    if line := re.search(r"fields in line (\d+)", error):
        row = rows_before + int(line[1]) - 1
        return f"Row {row} has more cells than the header. Put quotation marks around a value that holds the separator."
    return f"A quotation mark somewhere after row {rows_before} is not closed. Close it or remove it."
