"""Formats, encodings, sheets, recorded readings and DataFrames."""

import datetime
import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import clustering_core as cc
from clustering_core.cache import keeping
from clustering_core.reading import Reading, Source, describe, from_frame, peek, read
from clustering_core.reading import workbook as workbooks

DATA = [["id", "a", "b", "c"], *([f"r{n}", n * n % 17, n / 4, 50 - n] for n in range(25))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Müller", "é", "£x", "×", "±°", "a™", "“q”"])
def test_western_text_in_any_usual_encoding(table_of, encoding, word):
    frame = table_of(f"{word},n\n{word}s,1\nb,2\n".encode(encoding)).frame
    assert frame[word].tolist() == [f"{word}s", "b"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Town Leeds Tromsø"),
        ("cp1252", "Town São_Paulo Leeds"),
        ("cp1252", "Area_m² Price_£ 20°C"),
        ("cp1252", "By Århus Næstved Bodø"),
        ("cp1252", "Città Forlì Cantù perché"),
        ("cp1252", "Bær Reykjavík Hafnarfjörður Þórshöfn"),
        ("mac-roman", "Größe Köln Düsseldorf Jäger"),
        ("cp1250", "Miasto Łódź Kraków Gdańsk"),
        ("cp1250", "Město Plzeň Třebíč České"),
        ("cp1251", "Місто Київ Львів Одеса"),
        ("cp1253", "Πόλη Αθήνα Πάτρα"),
        ("cp1254", "Şehir İstanbul Muğla Eskişehir"),
        ("cp1255", "עיר ירושלים חיפה"),
        ("cp1256", "المدينة القاهرة الرياض"),
        ("cp1257", "Miestas Šiauliai Klaipėda Panevėžys"),
        ("cp874", "เมือง กรุงเทพ เชียงใหม่"),
        ("cp932", "都市 札幌 福岡 さいたま"),
        ("gb18030", "城市 北京 上海 广州"),
        ("cp950", "城市 台北 高雄 臺中"),
        ("cp949", "도시 서울 부산 대구"),
        ("utf-8", "Town −31 Leeds"),
        ("utf-16", "Town Østfold 😀"),
        ("utf-16-le", "Town Leeds"),
        ("utf-32", "Town Bodø"),
    ],
)
def test_the_encoding_is_found_however_late_it_shows(table_of, encoding, words):
    name, *towns = words.split()
    towns = ["Plain"] * 3000 + towns
    text = "".join(f"{town},{n}.25,{n % 7}\r\n" for n, town in enumerate(towns))
    assert table_of(f"{name},x,y\r\n{text}".encode(encoding)).frame[name].tolist() == towns


def test_another_code_page_can_be_chosen(table_of):
    data = "город,n\nМосква,1\nОмск,2\n".encode("cp1251")
    assert table_of(data, encoding="windows-1251").frame["город"][0] == "Москва"


@pytest.mark.parametrize(
    ("separator", "encoding", "end", "title", "style"),
    [
        (";", "cp1252", "\r\n", "Kunden\r\n\r\n", {44: ".", 46: ","}),
        ("\t", "utf-16", "\r\n", "", {}),
        ("|", "utf-8-sig", "\r", "Report\r", {44: "'"}),
        (";", "utf-8", "\n", "sep=;\n", {44: "\u202f", 46: ","}),
    ],
)
def test_one_table_saved_otherwise_gives_the_same_labels(
    table_of, separator, encoding, end, title, style
):
    random = np.random.default_rng(0)
    amounts = random.normal(0, 300, (60, 2)) + np.repeat([[2e3, 9e3], [8e3, 3e3]], 30, axis=0)
    clean = "name,größe,spend\n" + "".join(
        f"é{n},{a:.2f},{b:.2f}\n" for n, (a, b) in enumerate(amounts)
    )
    rows = [["name", "größe", "spend"]]
    rows += [
        [f"é{n}", *(f"{x:,.2f}".translate(style) for x in row)] for n, row in enumerate(amounts)
    ]
    other = table_of((title + end.join(map(separator.join, rows))).encode(encoding))
    assert other.frame.equals(table_of(clean).frame)
    assert cc.cluster(other).labels.equals(cc.cluster(table_of(clean)).labels)


def test_a_file_of_many_blocks_agrees_with_pandas(table_of):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=200_000), "n": random.integers(0, 9, 200_000)})
    frame["group"] = random.choice(["a b", "c,d"], len(frame))
    frame.loc[150_000, "x"] = np.nan
    text = frame.to_csv(index=False)
    pd.testing.assert_frame_equal(table_of(text).frame, frame, check_exact=True)
    pd.testing.assert_frame_equal(table_of(f"Title\n{text}").frame, frame, check_exact=True)


def test_a_recorded_reading_reads_a_longer_file_whole(table_of):
    january = "Sales\nshop;sum;day\n01;1,5;25/01/2024\n02;2,5;26/01/2024\nTotal;4;\nSource: till\n"
    recorded = Reading.model_validate_json(table_of(january).reading.model_dump_json())
    assert table_of(january, **dict(recorded)).key == table_of(january).key
    rows = "".join(f"{n};{n},125;0{n - 10}/02/2024\n" for n in range(11, 17))
    february = f"Säles\nshop;sum;day\n{rows}Total;81,75;\nSource: till\n".encode("cp1252")
    frame = table_of(february, **dict(recorded)).frame
    assert frame.iloc[-1].tolist() == ["16", 16.125, pd.Timestamp("2024-02-06")]
    assert len(frame) == 6
    cut = table_of(january, last_row=4).reading
    assert len(table_of(february, **dict(cut)).frame) == 2


def test_a_recorded_reading_refuses_another_layout(table_of):
    recorded = table_of("a,b\n1,2\n5,3\n").reading
    with pytest.raises(cc.Problem, match="separator"):
        table_of("a;b\n1;2\n5;3\n", **dict(recorded))


def test_the_data_sheet_is_found(table_of, workbook):
    notes = [["About this file"], ["Made by the finance team"]]
    data = workbook(Front=notes, Blank=[], Totals=DATA[:3], Rows=DATA, More=DATA)
    assert table_of(data).reading.sheet == "Rows"
    assert len(table_of(data, sheet="totals").frame) == 2
    with pytest.raises(cc.Problem, match=r"no sheet “Gone”.*“Front”"):
        table_of(data, sheet="Gone")


def test_cells_of_a_workbook_keep_their_types(table_of, workbook):
    day = datetime.date(2024, 2, 1)
    rows = [[], [None, "n", "mixed", "day", "ok", "code"]]
    rows += [[None, 1.234, 1.234, day, True, "007"], [None, 2, "2,5", day, False, 120]]
    table = table_of(workbook(Only=rows))
    assert table.frame.to_numpy().tolist() == [
        [1.234, 1.234, pd.Timestamp(day), True, "007"],
        [2, 2.5, pd.Timestamp(day), False, "120"],
    ]
    assert (table.row_numbers.tolist(), table.notices) == ([3, 4], ())
    assert list(peek(Source("a", workbook(Only=rows)), Reading())) == [*"BCDEF"]


def test_merged_cells(table_of, workbook):
    def merge(_, sheet):
        sheet.merge_range("A1:A2", "Region")
        sheet.merge_range("B1:C1", "Sales")
        sheet.merge_range("A3:A4", "North")

    rows = [[], [None, "Q1", "Q2", "Staff"], [None, 1, 2, 3], [None, 7, 5, 2], ["South", 4, 4, 9]]
    frame = table_of(workbook(merge, Only=rows)).frame
    assert list(frame) == ["Region", "Sales Q1", "Sales Q2", "Staff"]
    assert frame["Region"].tolist() == ["North", "North", "South"]


def test_an_open_document_spreadsheet(table_of):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'  # noqa: E501
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in DATA)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert table_of(stream.getvalue()).frame.to_numpy().tolist() == DATA[1:]


def test_changing_a_type_does_not_open_the_workbook_again(workbook, monkeypatch):
    source = Source("a.xlsx", workbook(Notes=[["Hello"]], Rows=DATA))
    with keeping():
        table = read(source)
        monkeypatch.delattr(workbooks, "_ask")
        changed = read(source, table.reading.with_types(["a"], "text"))
    assert changed.kinds["a"] == "text"
    assert changed.key != table.key


def test_parquet(table_of):
    frame = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None], "Int64"),
            "x": [1.5, 2.5],
            "day": [datetime.date(2024, 1, 31), None],
            "group": pd.Categorical(["1", "2"]),
        },
        index=[7, 3],
    )
    table = table_of(frame.to_parquet())
    assert table.kinds == {"id": "code", "x": "number", "day": "date", "group": "text"}
    assert table.frame["id"][0] == str(2**60 + 1)
    assert table_of(frame.to_parquet(), types={"x": "text"}).frame["x"].tolist() == ["1.5", "2.5"]


def test_parquet_as_hive_writes_it(table_of):
    ends = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 5, 6)]
    stored = pa.table(
        {"end": ends, "town": ["Bodø".encode(), b"Oslo"], "hash": [b"\xff\x01", b"a"]}
    )
    stream = io.BytesIO()
    parquet.write_table(stored, stream, use_deprecated_int96_timestamps=True, store_schema=False)
    frame = table_of(stream.getvalue()).frame
    assert frame.to_dict("list") == {"end": ends, "town": ["Bodø", "Oslo"], "hash": ["ff01", "61"]}


@pytest.mark.parametrize("version", ["1.0", "2.6"])
@pytest.mark.parametrize("delta", [False, True])
def test_parquet_with_nested_and_coded_text(table_of, version, delta):
    stored = pa.table(
        {
            "word": ["a", None, "b"],
            "list": [["a"], None, ["b", "c"]],
            "record": [{"k": "a", "n": 1}, {"k": "b", "n": 2}, None],
            "map": pa.array([[("a", "b")], [], None], pa.map_(pa.string(), pa.string())),
        }
    )
    coding = {"use_dictionary": False, "column_encoding": {"word": "DELTA_BYTE_ARRAY"}}
    stream = io.BytesIO()
    parquet.write_table(stored, stream, 2, version=version, **(coding if delta else {}))
    assert table_of(stream.getvalue()).frame["word"].fillna("").tolist() == ["a", "", "b"]


def test_a_table_knows_its_own_path_when_a_copy_was_read_before(tmp_path):
    paths = [tmp_path / folder / "a.csv" for folder in "xy"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("a,b\n1,2\n5,3\n")
    with keeping():
        assert [cc.read_table(path).path for path in paths] == [p.resolve() for p in paths]


def test_a_frame_keeps_its_index_and_is_left_alone():
    frame = pd.DataFrame([[1.5, "n/a", True], [2.5, "b", False]], ["x", "x"], [0, "a", "a"])
    before = frame.copy()
    table = from_frame(frame)
    assert table.kinds == {"0": "number", "a": "text", "a (2)": "yes_no"}
    assert table.frame.index.equals(frame.index)
    assert frame.equals(before)
    assert from_frame(before).key == table.key
    frame.iloc[0, 0] = 9
    assert table.frame.iloc[0, 0] == 1.5
    assert from_frame(frame).key != table.key


@pytest.mark.parametrize(
    "values",
    [
        [],
        [None, None],
        [[1], {"a": 2}],
        [1, "two"],
        [1j, 2j],
        pd.to_timedelta([1, 2], "D"),
        pd.period_range("2024-01", periods=2, freq="M"),
        pd.to_datetime(["2024-01-31", None], utc=True),
        pd.array([1, None], "Int8"),
        pd.array([1.5, None], "double[pyarrow]"),
        pd.arrays.SparseArray([0.0, 1.0]),
    ],
)
def test_a_frame_of_any_dtype(values):
    table = from_frame(pd.DataFrame({"a": values}))
    assert table.frame["a"].notna().tolist() == pd.Series(values).notna().tolist()


def test_decisions_in_plain_words(table_of):
    assert describe(table_of("Title\nshop;sum\né;1,5\nb;\nc;2\n".encode("cp1252"))) == [
        ("Encoding", "Western European"),
        ("Separator", "Semicolon"),
        ("Header rows", "2"),
        ("First row", "3"),
        ("Last row", "5"),
        ("Decimal mark", "Comma (1.234,5)"),
        ("Rows", "3"),
        ("Columns", "2 (1 number, 1 text)"),
        ("Empty cells", "1"),
    ]
