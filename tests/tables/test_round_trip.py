"""Random tables, written in random laboratory forms, read back equal."""

import csv
import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from fitwright.errors import InputError, TooLargeError

NAMES = ["Water", "Cure time", "Größe", "Slump", "Tan delta", "Filler", "Strength", "Density"]
UNITS = ["MPa", "°C", "min", "kg/m³", "%", "phr"]
WORDS = ["NR", "SBR 1502", "oil; aromatic", "mix, dry", 'the "new" one', "Öl", "none"]
GAPS = ["", "NA ", "-", "n/a", "#DIV/0!"]
PREAMBLES = [[], [["Results of week 12"], []], [["Operator:", "Li"], ["Speed:", "50", "rpm"]], [["# export"]]]

examples = settings(max_examples=250, deadline=None, derandomize=True)
numbers = st.integers(-(10**8), 10**8).map(lambda hundredths: hundredths / 100)


@st.composite
def tables(draw):
    """Columns as (name, unit, values). The first row is complete, so that no column is empty."""
    count = draw(st.integers(2, 12))
    columns = [("Sample", None, [f"{row + 7:03}" for row in range(count)])]
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=5, unique=True)):
        rest = draw(st.lists(st.none() | numbers | numbers, min_size=count - 1, max_size=count - 1))
        columns.append((name, draw(st.sampled_from(UNITS)), [draw(numbers), *rest]))
    if draw(st.booleans()):
        words = draw(st.lists(st.sampled_from(WORDS), min_size=count, max_size=count))
        columns.insert(draw(st.integers(0, len(columns))), ("Polymer", None, words))
    return columns


def laid_out(draw, columns, written):
    """The rows of a sheet; `written(value, unit)` gives a number's cell."""
    place = draw(st.sampled_from(["name", "row", "cell"]))
    case = draw(st.sampled_from([str, str.lower]))
    rows = [[f"{case(name)} ({unit})" if unit and place == "name" else case(name) for name, unit, _ in columns]]
    if place == "row":
        rows.append([unit or "" for _, unit, _ in columns])
    for position in range(len(columns[0][2])):
        row = []
        for _, unit, values in columns:
            value = values[position]
            if value is None:
                row.append(draw(st.sampled_from(GAPS)))
            else:
                row.append(written(value, unit if place == "cell" else None) if unit else value)
        rows += [row, []] if draw(st.integers(0, 9)) == 5 else [row]
    if draw(st.booleans()):
        rows.append(["Total", *(written(1.25, None) if unit else "" for _, unit, _ in columns[1:])])
    margin = [""] * draw(st.integers(0, 1))
    return draw(st.sampled_from(PREAMBLES)) + [margin + row for row in rows]


def assert_equal(table, columns):
    assert [(column.name, column.unit, column.cells()) for column in table.columns] == [
        (name.lower().replace(" ", "_"), unit, values) for name, unit, values in columns
    ]


@examples
@given(columns=tables(), data=st.data())
def test_delimited_text(read, columns, data):
    draw = data.draw
    marks = draw(st.sampled_from([",.", ".,", " ,", "'."]))
    form = draw(st.sampled_from(["{:.2f}", "{:,.2f}", "{:.10E}", " {:.4f}  "]))

    def written(value, unit):
        return form.format(value).translate(str.maketrans(",.", marks)).rstrip(" " * bool(unit)) + f" {unit}" * bool(
            unit
        )

    stream = io.StringIO()
    csv.writer(
        stream,
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(laid_out(draw, columns, written))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    assert_equal(read(stream.getvalue().encode(encoding)).table, columns)


@settings(examples, max_examples=60)
@given(columns=tables(), data=st.data())
def test_workbooks(read, workbook, columns, data):
    rows = laid_out(data.draw, columns, lambda value, unit: f"{value:.2f} {unit}" if unit else value)
    assert_equal(read(workbook({"Data": rows})).table, columns)


@settings(examples, max_examples=40)
@given(columns=tables(), as_lines=st.booleans())
def test_json(read, columns, as_lines):
    labels = [f"{name} [{unit}]" if unit else name for name, unit, _ in columns]
    records = [dict(zip(labels, row, strict=True)) for row in zip(*(values for *_, values in columns), strict=True)]
    assert_equal(read("\n".join(map(json.dumps, records)) if as_lines else json.dumps(records)).table, columns)


@settings(examples, max_examples=60)
@given(curves=st.lists(st.lists(numbers, min_size=3, max_size=9), min_size=2, max_size=4), gap=st.booleans())
def test_curves_side_by_side(cells, curves, gap):
    end = "," * (1 + gap)
    lines = [end.join(f"{150 + 10 * index}°," for index in range(len(curves))), end.join(["Time,Torque"] * len(curves))]
    for time in range(max(map(len, curves))):
        lines.append(end.join(f"{time},{curve[time]}" if time < len(curve) else "," for curve in curves))
    table = cells("\n".join(lines))
    assert list(zip(table["temperature"], table["time"], table["torque"], strict=True)) == [
        (150 + 10 * index, time, value) for index, curve in enumerate(curves) for time, value in enumerate(curve)
    ]


PIECES = ["1", "2.5", "1,234", "007", "x", "time", "Total", "150°", "T=1", "s", "NA", "a:", "1:30", "5 kg", '"', "", ""]


@settings(examples, max_examples=500)
@given(
    rows=st.lists(st.lists(st.sampled_from(PIECES), max_size=5), max_size=9),
    separator=st.sampled_from(",; "),
    options=st.sampled_from(
        [{}, {}, {"header_row": 0}, {"header_row": 2}, {"layout": "curves"}, {"layout": "spectra"}]
    ),
)
def test_any_jumble_is_a_sound_table_or_a_refusal(read, rows, separator, options):
    try:
        table = read("\n".join(map(separator.join, rows)), **options).table
    except (InputError, TooLargeError):
        return
    assert len(table) > 0
    assert {len(column.values) for column in table.columns} == {len(table)}
    assert len({column.name for column in table.columns} - {""}) == len(table.columns)
