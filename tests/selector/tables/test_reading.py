"""Files as people save them give the clean table to the last bit, or a one-line refusal."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from designs import make_design

from medianmodel.checks import InputError
from medianmodel.selector.tables import limits, reading
from medianmodel.selector.tables.reading import read_table

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "y": rng.normal(size=8),
        "größe": rng.normal(size=8) * 1e-7,
        "a b": [3.0, 1, 4, 1, 5, 9, 2, 6],
        "diet": ["None", "grün, €"] * 4,
        "treated": [True, True, False, False] * 2,
    }
)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
GERMAN = TABLE.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")
LINES = CLEAN.splitlines()
ROWS = [list(TABLE), *TABLE.round(9).astype(object).to_numpy().tolist()]


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return save_and_read


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return save


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t", decimal=","),
    "all quoted": TABLE.to_csv(index=False, quoting=1),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "detached accents": CLEAN.replace("ü", "u\u0308", 1),
    "sep line": "sep=;\n" + GERMAN,
    "titles": "Trial 7, second run\nRows,8\n\n" + CLEAN,
    "title padded by Excel": "Trial 7;;;;\n;;;;\n" + GERMAN + ";;;;\n;;;;\n",
    "title as wide as the table": "one, two, three, four, five\n\n" + CLEAN,
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n \n"),
    "blank columns": "".join(f",{line},,\n" for line in LINES),
    "delimiter after the data": LINES[0] + "\n" + "".join(f"{line},\n" for line in LINES[1:]),
    "padding": GERMAN.replace(";", " ;\xa0 "),
    "pandas index": TABLE.to_csv(),
    "pandas index twice": TABLE.reset_index(names="Unnamed: 0").to_csv(),
    "R write.table": TABLE.set_axis(range(1, 9)).to_csv(sep=" ", index_label=False, quoting=2),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("name", SAME)
def test_same_table_to_the_last_bit(read, name):
    table = read(SAME[name])
    pd.testing.assert_frame_equal(table, TABLE, check_exact=True)
    assert not table.attrs


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000", "12"], [1234.5, 2000, 12]),
        (["1.234,5", "2.000", "1.000.000"], [1234.5, 2000, 1e6]),
        (["1\u202f234,5", "1'000", "−2"], [1234.5, 1000, -2]),
        (["7%", "12.3 %", "0"], [0.07, 0.123, 0]),
        (["$1,200.50", "-$3", "($4.25)"], [1200.5, -3, -4.25]),
        (["1.234", "2.500", "3.125"], [1.234, 2.5, 3.125]),
        (["NA", ".", "5"], [np.nan, np.nan, 5]),
    ],
)
def test_spellings_of_numbers(read, cells, values):
    table = read("y,x\n" + "".join(f'{j * j},"{cell}"\n' for j, cell in enumerate(cells)))
    np.testing.assert_array_equal(table["x"], values)


def test_the_decimal_mark_comes_from_the_option_or_the_other_cells(read):
    text = "y;x\n1;1,234\n5;2,500\n"
    assert read(text, decimal=",")["x"].tolist() == [1.234, 2.5]
    assert read(text, decimal=".")["x"].tolist() == [1234, 2500]
    assert read(text.replace("5;", "0,5;"))["x"].tolist() == [1.234, 2.5]
    assert read("y;x\n" + "1;1.234\n" * 300 + "1;0,5\n")["x"].iloc[0] == 1234
    assert read("y;x\n0,5;1.234\n1,5;2.500\n")["x"].tolist() == [1234, 2500]


BODY = "1,2,4\n2,3,1\n4,1,1\n3,5,2\n"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("y;x\n\n1;7\n5;1,234\n", {}, r"line 4: '1,234' in 'x' could be 1.234 or 1234.*decimal"),
        ("y;x\n1;1.234\n5;2.500\n", {}, "line 2: '1.234'"),
        ("y;x\n1;1.5\n5;2.5\n", {"decimal": ","}, "line 2: '1.5'.*decimal mark"),
        (BODY, {}, "line 1 .*looks like data.*header to 1"),
        ("1,2,u\n2,3,v\n4,1,u\n", {}, "line 1 .*looks like data"),
        ("y,a,b\nkg,m,s\n" + BODY, {}, "line 2 .*'kg'.*units"),
        ("y,a,a \n" + BODY, {}, "more than one column is named 'a'"),
        ("y,a,b\n" + BODY + "y,a,b\n" + BODY, {}, "line 6 repeats the header"),
        ("y,a,b\n" + BODY + "Total,11,8\n", {}, "line 6: 'Total'"),
        ("y,a,b\n" + BODY + "\n10,11,8\n", {}, "line 7 .*total"),
        ("y,,b\n" + BODY, {}, "line 2: '2' is in column 2, which has no name"),
        (",a,b\n0.5,1,1\n" + BODY, {}, "column 1, which has no name"),
        ("y,a,b\n1,2,3,5\n" + BODY, {}, "line 2: '5' is in column 4"),
        ("y,a,b\n" + BODY * 99 + "1,2,3,5\n", {}, "line 398: '5' is in column 4"),
        ("y,a,b\n" + BODY + '1,"2,3\n' + BODY, {}, "line 6 opens a quote"),
        ("y,a,b\n" + BODY + '1,2,"3\n' + BODY + '1,2,3"\n', {}, "line 6 opens a quote"),
        ("y,x\n1,2,5\n2,3,1\n7,1,1\n", {}, "line 2: '5' is in column 3"),
        ("y,x\n1,5,2,5\n2,5,3,1\n", {}, "line 2 has 4 cells under 2 names"),
        ("y,a,b\n", {}, "no rows"),
        ("", {}, "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", {}, "not text"),
        (b"PK\x03\x04 cut short", {}, "cannot be opened as a workbook"),
        (CLEAN, {"sheet": "a"}, "not a workbook"),
        (CLEAN, {"decimal": ";"}, "decimal must be one of"),
        (CLEAN, {"header": 40}, "line 40"),
        (
            ("y,a,b\n1,2,рост\n" + BODY).encode("cp1251"),
            {"encoding": "utf-8"},
            "line 2 is not utf-8",
        ),
        (CLEAN, {"encoding": "klingon"}, "encoding must be"),
    ],
)
def test_refusals_name_the_place(read, content, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content, **options)
    assert "\n" not in str(refusal.value)


def test_numbers_as_names(read):
    assert list(read("fat,400,402\n" + BODY)) == ["fat", "400", "402"]
    assert list(read("0,1,2\n" + BODY, header=1)) == ["0", "1", "2"]


def test_another_code_page(read):
    assert read(("рост,a,b\n" + BODY).encode("cp1251"), encoding="cp1251").columns[0] == "рост"


def test_rows_with_gaps_or_line_breaks_are_kept(read):
    table = read('y,a,b\n1,,\nNA,NA,NA\n,,\n2,3,"two\nlines"\n4,1,u\n5,2,u\n')
    np.testing.assert_array_equal(table["y"], [1, np.nan, 2, 4, 5])
    assert table["b"][2] == "two lines"


def test_a_last_row_with_only_a_level_is_no_footnote(read):
    assert len(read("y,g\n1,u\n2,v\n,w\n")) == len(read("g,y\nu,1\nv,2\nu,\n")) == 3


def test_a_level_called_total_is_data(read):
    assert len(read("y,surgery\n1,total\n2,partial\n4,partial\n3,total\n")) == 4


def test_what_might_have_been_data_is_noted(read):
    table = read(",y,a\nu,1,2\nv,2,3\nw,4,1\nx,3,5\n\nSource: a survey\n")
    footnote, names = map(str, make_design(table, "y").notes)
    assert table.shape == (4, 2)
    assert "line 7: 'Source: a survey'" in footnote
    assert "row names" in names


def test_a_stray_word_matters_only_in_a_column_in_use(read):
    table = read("y;a;b\n1;0,5;2\n2;oops;1\n4;1,5;7\n3;2,5;3\n")
    assert make_design(table, "y", drop="a").predictors == ("b",)
    with pytest.raises(InputError, match=r"'a' holds numbers, but also 'oops' in 1 row.*row 2"):
        make_design(table, "y")


def test_workbooks(workbook):
    shifted = [["A title"], [], *([None, *row] for row in ROWS[:4]), []]
    shifted += [[None, *(f" {cell}" for cell in row)] for row in ROWS[4:]]
    for rows in (ROWS, shifted):
        path = workbook(cover=[["Read me"], ["Year", 2020]], data=rows, empty=[])
        pd.testing.assert_frame_equal(read_table(path), TABLE.round(9), check_exact=True)


def test_two_sheets_of_data_need_a_choice(workbook):
    path = workbook(first=ROWS, second=ROWS[:6])
    assert len(read_table(path, sheet="second")) == len(read_table(path, sheet=2)) == 5
    for sheet in (None, "third", 0):
        with pytest.raises(InputError, match="'first', 'second'"):
            read_table(path, sheet=sheet)


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(workbook):
    book = openpyxl.load_workbook(path := workbook(data=ROWS))
    book["data"]["XFD1048576"] = "here"
    book.save(path)
    with pytest.raises(InputError, match="XFD1048576"):
        read_table(path)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (limits, "MAX_ROWS"),
        (limits, "MAX_COLUMNS"),
        (reading, "MAX_FILE_BYTES"),
    ],
)
def test_limits(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 4)
    with pytest.raises(InputError, match="the limit is 4"):
        read(CLEAN)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        read_table(tmp_path / "absent.csv")


def test_a_format_in_a_far_cell_is_no_obstacle(workbook):
    book = openpyxl.load_workbook(path := workbook(data=ROWS))
    book["data"]["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    book.save(path)
    pd.testing.assert_frame_equal(read_table(path), TABLE.round(9))


@pytest.mark.parametrize("row", [["#DIV/0!"] * 5, [1, 2, 3, "#DIV/0!", True]])
@pytest.mark.parametrize("position", [1, 4, 9])
def test_spreadsheet_errors_are_named_and_dropped_only_on_request(workbook, row, position):
    path = workbook(data=[*ROWS[:position], row, *ROWS[position:]])
    with pytest.raises(InputError, match=f"errors .'#DIV/0!'. in 1 row.*data row {position}"):
        make_design(path, "y")
    design = make_design(path, "y", missing="drop")
    np.testing.assert_array_equal(design.X, make_design(TABLE.round(9), "y").X)
    assert "1 of 9 rows" in str(design.notes[0])


def test_durations_are_refused_as_times_are(workbook):
    rows = [[j * j, j % 3, datetime.timedelta(hours=20 * (j % 3))] for j in range(9)]
    with pytest.raises(InputError, match="'spent' holds dates or times"):
        make_design(workbook(data=[["y", "a", "spent"], *rows]), "y")


@pytest.mark.parametrize("days", [1e10, 1e300, -1e300])
def test_an_absurd_duration_gets_a_message(workbook, days):
    book = openpyxl.load_workbook(path := workbook(data=ROWS))
    book["data"]["C3"] = days
    book["data"]["C3"].number_format = "[h]:mm:ss"
    book.save(path)
    with pytest.raises(InputError, match="cannot be opened as a workbook"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".csv.gz", ".csv.bz2", ".csv.xz", ".parquet", ".dta"])
def test_other_formats_by_suffix(tmp_path, suffix):
    path = tmp_path / f"table{suffix}"
    table = TABLE[["y", "diet"]]
    if suffix == ".dta":
        table.to_stata(path, write_index=False, version=118)
    elif suffix == ".parquet":
        table.to_parquet(path)
    else:
        table.to_csv(path, index=False, sep=";", decimal=",")
    pd.testing.assert_frame_equal(read_table(path), table)
    path.write_bytes(path.read_bytes()[:-40][:200])
    with pytest.raises(InputError, match="cannot be"):
        read_table(path)


def test_a_compressed_file_has_the_same_limit(tmp_path, monkeypatch):
    pd.concat([TABLE] * 100).to_csv(path := tmp_path / "table.csv.gz")
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(InputError, match=r"unpacked.*the limit is 10,000"):
        read_table(path)


CODES = ["01", "02", "10", "03", None, "10", "02", "01"]


@pytest.mark.parametrize("sep", [",", ";", "\t"])
@pytest.mark.parametrize("quoting", [0, 1])
def test_whole_numbers_with_leading_zeros_stay_text(read, sep, quoting):
    table = pd.DataFrame({"site": CODES, "y": np.arange(8) ** 2 / 8, "dose": [0, 10, 100, 5] * 2})
    found = read(table.to_csv(index=False, sep=sep, quoting=quoting))
    assert found.site.fillna("gap").tolist() == [code or "gap" for code in CODES]
    np.testing.assert_array_equal(found[["y", "dose"]], table[["y", "dose"]])


def test_a_leading_zero_counts_wherever_it_is_but_only_among_whole_numbers(read):
    rows = "".join(f"{j % 7},{10 + j % 3},{j}.5\n" for j in range(500))
    found = read("y,site,size\n" + rows + "1,09,07\n")
    assert set(found.site) == {"09", "10", "11", "12"}
    assert found["size"].iloc[-2:].tolist() == [499.5, 7]
