"""The deck's story, wording and template, against pandas and as LibreOffice draws it."""

import io
import itertools
import re
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pptx
import pytest
from pptx.util import Inches

import clustering_core as cc
from clustering_core import explaining
from clustering_core.exporting import Summary, export_bytes, finding
from clustering_core.exporting.findings import differences
from clustering_core.reading import Source
from cutline.cli import main

NAMES = ["Thrifty", "Big spenders", "Regulars"]


def deck_of(run, names=None, **options):
    return pptx.Presentation(io.BytesIO(export_bytes(run, ".pptx", names, **options)))


def words_on(slide):
    tables = (shape.table for shape in slide.shapes if shape.has_table)
    texts = [shape.text for shape in slide.shapes if shape.has_text_frame]
    return " ".join(texts + [cell.text for table in tables for cell in table.iter_cells()])


def charts_on(slide):
    return [shape.chart for shape in slide.shapes if shape.has_chart]


def ledger(**columns):
    """Groups of 40, 30 and 20 rows, with about these values in each."""
    random, group = np.random.default_rng(0), np.repeat([0, 1, 2], [40, 30, 20])
    frame = pd.DataFrame(
        {name: random.normal(np.array(means)[group], 1).round(2) for name, means in columns.items()}
    )
    return cc.cluster(frame, list(frame), k=3)


def test_the_story_is_in_the_clients_order(shop):
    spend = shop.table.frame["spend"].groupby(shop.labels)
    parts = spend.sum() / spend.sum().sum()
    slides = list(deck_of(shop, NAMES, report={"unit": "£"}).slides)
    assert [slide.shapes.title.text for slide in slides] == [
        "Customer segments",
        f"33% of customers bring {parts[2]:.0%} of spend",
        f"The segments average from £{spend.mean()[1]:.0f} to £{spend.mean()[2]:.0f} in spend",
        "The segments side by side",
        *(f"{cluster} · {name}" for cluster, name in enumerate(NAMES, 1)),
        "Appendix: Natural groups",
        "Appendix: Stability of each segment",
        "Appendix: Method",
    ]
    assert "Natural groups: real gaps" in words_on(slides[1])
    (chart,) = charts_on(slides[2])
    assert list(chart.plots[0].categories) == NAMES
    assert chart.series[0].values == pytest.approx([4 / 9, 3 / 9, 2 / 9])
    assert chart.series[1].values == pytest.approx(parts.tolist())
    assert f"£{spend.sum()[2]:,.0f}" in words_on(slides[2])


def test_a_client_reads_words_and_not_column_names():
    slides = deck_of(cc.cluster("data/penguins.xlsx", k=3)).slides
    assert "“Flipper length (mm)”" in slides[1].shapes.title.text
    assert "_" not in words_on(slides[3])
    assert "without what is in italics" in words_on(slides[3])
    assert "Adjusted Rand 0.79, against “species”" in words_on(slides[7])


def test_regions_lead_with_their_size_and_each_has_its_map():
    towns = np.repeat([[51.5, -0.1], [55.9, -3.2]], [30, 10], axis=0)
    frame = pd.DataFrame(towns + np.random.default_rng(0).normal(0, 0.05, towns.shape))
    frame = frame.set_axis(["lat", "lon"], axis=1)
    slides = deck_of(cc.cluster(frame, location=["lat", "lon"], k=2), ["South", "North"]).slides
    assert slides[1].shapes.title.text == "Of 2 regions, the largest holds 75% of rows"
    mapped = [s.shapes.title.text for s in slides if "Map: land" in (x.name for x in s.shapes)]
    assert mapped == ["Where the segments are", "1 · South", "2 · North"]


def test_a_profit_comes_with_the_share_of_rows_at_a_loss():
    run = ledger(profit=[0.3, -50, 300], visits=[1, 20, 40])
    losing = (run.table.frame["profit"] < 0).groupby(run.labels).mean()
    table = next(shape.table for shape in deck_of(run).slides[2].shapes if shape.has_table)
    assert [row.cells[2].text for row in table.rows] == ["At a loss", *map("{:.0%}".format, losing)]
    one = run.table.frame.assign(profit=[-1.0] + [5.0] * 89)
    assert Summary.of(cc.cluster(one, ["visits"], k=3), amount="profit").groups[1].losing is None


def test_a_loss_is_told_in_totals():
    run = ledger(profit=[10, -50, 300], visits=[1, 20, 40])
    totals = run.table.frame["profit"].groupby(run.labels).sum()
    slides = deck_of(run, report={"noun": "shops", "unit": "$"}).slides
    assert slides[1].shapes.title.text == (
        f"22% of shops bring ${totals[3]:,.0f} of profit, while 33% lose ${-totals[2]:,.0f}"
    )
    assert charts_on(slides[2])[1].series[0].values == pytest.approx(totals.tolist())


@pytest.mark.parametrize(
    ("column", "proposed"),
    [
        *((name, True) for name in ("Net Revenue", "total_profit", "Umsatz", "年間の売上")),
        *((name, False) for name in ("Average sales", "Sales rank", "Profit margin", "Height")),
        *((name, False) for name in ("Time spent", "Revenue per visit", "Sales calls", "利益率")),
    ],
)
def test_only_what_adds_up_is_proposed_as_the_amount(column, proposed):
    run = ledger(**{column: [10, 50, 300]})
    assert Summary.of(run).amount == (column if proposed else None)
    assert Summary.of(run, amount="").amount is None
    assert ("stand apart" in finding(Summary.of(run)).headline) != proposed


@pytest.mark.parametrize(
    ("file", "first", "noun"),
    [
        ("export.csv", "StoreID", "stores"),
        ("export.csv", "company name", "companies"),
        ("export.csv", "顧客ID", "customers"),
        ("export.csv", "customer comment", "rows"),
        ("penguins 2024.csv", "tag", "penguins"),
        ("results.csv", "tag", "rows"),
        ("iris.csv", "tag", "rows"),
    ],
)
def test_the_rows_are_called_as_the_file_suggests(tmp_path, file, first, noun):
    frame = pd.DataFrame({first: [f"K{n}" for n in range(20)], "x": np.arange(20) ** 2})
    frame.to_csv(tmp_path / file, index=False)
    assert explaining.proposed_noun(cc.cluster(cc.read_table(tmp_path / file), ["x"], k=2)) == noun


def test_a_currency_goes_on_money_alone_and_in_the_workbook_too(opened):
    run = ledger(sales=[10, 50, 300], price=[4, 5, 6], orders=[1, 20, 40])
    book = opened(run, ".xlsx", report={"unit": "€", "descriptions": {2: "=Mine"}})
    formats = [cell.number_format for cell in book["Rows"][2][:3]]
    assert formats == ["\\€#,##0.00", "\\€#,##0.00", "General"]
    averages = {row[0].value: row[2].number_format for row in book["Profiles"]}
    assert ["€" in averages[name] for name in run.table.frame] == [True, True, False]
    assert (book["Clusters"]["H3"].value, book["Clusters"]["H3"].data_type) == ("=Mine", "s")
    assert explaining.in_units(22.526, "€", 3) == "€22.53"
    assert Summary.of(run, report={"unit": "kg"}).units == {"sales": "kg"}


@pytest.mark.parametrize(
    "wrong",
    ["x", {"name": "x"}, {"title": "x" * 200}, {"descriptions": ["a"]}, {"descriptions": {9: "a"}}],
)
def test_wrong_wording_is_refused(shop, wrong):
    with pytest.raises(cc.Problem):
        export_bytes(shop, ".pptx", report=wrong)


def test_the_wording_is_carried_through_a_model_and_a_refit(shop, shop_file, tmp_path):
    report = {"title": "Q3 review", "noun": "members", "descriptions": {3: "They come weekly."}}
    cc.export(shop, model := tmp_path / "model.json", NAMES, report=report)
    fewer = shop.table.frame.iloc[30:]  # so that the clusters are numbered otherwise
    refit = cc.refit(model, fewer)
    assert dict(zip(refit.names, refit.report.descriptions, strict=True)) == {
        "Big spenders": "",
        "Regulars": "They come weekly.",
        "Thrifty": "",
    }
    typed = ["--unit", "$", "--describe", "1=Careful.", "--out", str(tmp_path / "deck.pptx")]
    assert main(["run", str(shop_file), "--analysis", str(model), *typed]) == 0
    cover, first, *_ = map(words_on, pptx.Presentation(tmp_path / "deck.pptx").slides)
    assert "Q3 review" in cover
    assert all(words in first for words in ("of members", "$", "Careful.", "They come weekly."))


@pytest.fixture(scope="module")
def survey():
    """Two attitudes. One heavy respondent alone works in Space, and two gave a second job."""
    random, group = np.random.default_rng(0), np.repeat([0, 1], [120, 80])
    scale = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    asked = {
        f"How far do you agree? [{item}]": scale[3 * group + random.integers(0, 2, 200)]
        for item in ("Price", "Speed", "Style", "Service")
    }
    frame = pd.DataFrame(asked).assign(
        Home=np.where(random.random(200) < 0.2 + 0.6 * group, "Town", "Village"),
        Work=["Space", *["Office"] * 199],
        weight=[40, *random.uniform(0.5, 2, 199)],
    )
    run = cc.cluster(frame, list(asked), k=2, weights="weight")
    preparation = run.analysis.preparation.with_role(["Home", "Work"], "describe")
    preparation = preparation.with_columns(["Home", "Work"], treat_as="categories")
    return cc.repeat(run.analysis.with_step(preparation), frame)


def test_a_survey_has_weighted_shares_bases_and_its_strongest_differences(survey, opened):
    frame, weights = survey.table.frame, survey.table.frame["weight"]
    totals = weights.groupby(survey.labels).sum()
    line, *_ = differences(Summary.of(survey), 8)
    shares = (weights * (frame["Home"] == line.title[6:])).groupby(survey.labels).sum() / totals
    assert [figure[:3] for figure in line.figures.values()] == [f"{s:.0%}" for s in shares]
    assert sorted(line.marks.values()) == [-1, 1]
    for suffix in (".pptx", ".html"):
        words = opened(survey, suffix).words
        assert f"{totals[1] / totals.sum():.0%} of respondents (base 120)" in words
        assert f"effective base {weights.sum() ** 2 / (weights**2).sum():.0f}" in words
        assert line.figures[1] in words
        assert "Space" not in words


def firm_template(change=lambda deck: None, potx=False):
    """4:3, with a logo in a corner and a slide of its own."""
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Last year's secret"
    logo = slide.shapes.add_shape(1, *map(Inches, (8.5, 6.2, 1.2, 0.6)))
    deck.slide_master.shapes.element.append(logo.element)
    change(deck)
    deck.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            data = old.read(name).replace(b'"Calibri"', b'"Verdana"')
            kind = b"template.main" if potx else b"presentation.main"
            new.writestr(name, data.replace(b"presentation.main", kind))
    return Source("firm.potx" if potx else "firm.pptx", edited.getvalue())


@pytest.mark.parametrize("potx", [False, True])
def test_a_template_gives_its_layouts_fonts_and_colours(shop, opened, potx):
    found = opened(shop, ".pptx", template=firm_template(potx=potx))
    deck = pptx.Presentation(io.BytesIO(found.data))
    cover, *others = deck.slides
    assert cover.slide_layout.name == "Title Slide"
    assert {slide.slide_layout.name for slide in others} == {"Title Only"}
    assert "secret" not in found.words
    package = zipfile.ZipFile(io.BytesIO(found.data))
    assert b"Verdana" in package.read("ppt/theme/theme1.xml")
    drawn = b"".join(package.read(n) for n in found.parts if re.match("ppt/(slides|charts)/", n))
    assert b"typeface" not in drawn
    assert {b"accent1", b"accent2", b"accent3"} <= set(re.findall(rb"accent\d", drawn))
    for shape in (s for slide in others for s in slide.shapes if not s.is_placeholder):
        assert shape.top + shape.height <= Inches(6.2) or shape.left + shape.width <= Inches(8.5)


def without_titles(deck):
    for layout in deck.slide_layouts:
        for shape in [s for s in layout.placeholders if s.placeholder_format.idx == 0]:
            shape.element.getparent().remove(shape.element)


def with_low_titles(deck):
    for layout in deck.slide_layouts:
        for shape in [s for s in layout.placeholders if s.placeholder_format.idx == 0]:
            shape.left, shape.top, shape.width, shape.height = map(Inches, (1, 4, 8, 1))


def test_a_template_that_cannot_serve_is_told_what_it_lacks(shop):
    for template, words in (
        (firm_template(without_titles), "no layout with a title placeholder"),
        (firm_template(with_low_titles), "no layout with room"),
        (Source("notes.pptx", b"just text"), "not a PowerPoint file"),
        (Source("book.pptx", export_bytes(shop, ".xlsx")), "not a PowerPoint file"),
    ):
        with pytest.raises(cc.Problem, match=words):
            export_bytes(shop, ".pptx", template=template)


@pytest.fixture(scope="module")
def crowded():
    """Twelve long names, without a template and in a narrow one with a wide font."""
    values = np.random.default_rng(0).normal(size=(120, 3)) + np.arange(120)[:, None] // 10 * 9
    frame = pd.DataFrame(values, columns=["Sales", "How would you rate us? " * 6, "来店" * 20])
    run = cc.cluster(frame, list(frame), k=12)
    long = "Uncompromisingly discriminating suburban households", "価格に敏感な共働き世帯" * 4
    names = [f"{long[n % 2]} {n}" for n in range(12)]
    return [export_bytes(run, ".pptx", names, template=each) for each in (None, firm_template())]


def test_nothing_overlaps_or_leaves_its_slide(crowded):
    for deck in (pptx.Presentation(io.BytesIO(data)) for data in crowded):
        for slide in deck.slides:
            boxes = [(s.left, s.top, s.left + s.width, s.top + s.height) for s in slide.shapes]
            assert all(box[2] <= deck.slide_width and box[3] <= deck.slide_height for box in boxes)
            for a, b in itertools.combinations(boxes, 2):
                assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_libreoffice_breaks_no_word(crowded, opened, tmp_path, absent):
    if not (shutil.which("soffice") and shutil.which("pdftotext")):
        absent("Install Debian's libreoffice-impress-nogui and poppler-utils packages.")
    (tmp_path / "deck.pptx").write_bytes(crowded[1])
    profile = f"-env:UserInstallation={tmp_path.as_uri()}/profile"
    subprocess.run(
        ["soffice", profile, "--convert-to", "pdf", "deck.pptx"], cwd=tmp_path, check=True
    )
    drawn = subprocess.check_output(["pdftotext", "-raw", "deck.pdf", "-"], cwd=tmp_path, text=True)
    package = zipfile.ZipFile(io.BytesIO(crowded[1]))
    parts = (name for name in package.namelist() if re.match(r"ppt/(slides|charts)/\w+.xml", name))
    written = re.sub("<[^>]*>", " ", "".join(package.read(name).decode() for name in parts))
    assert "Uncompromisingly" in drawn
    assert set(re.findall("[A-Za-z]+", drawn)) <= set(re.findall("[A-Za-z]+", written))
