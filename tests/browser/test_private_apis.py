"""What Cutline uses of its libraries beyond their documentation. Read this before an upgrade.

Pinned elsewhere, by what they do: Streamlit's sessions and callbacks in `test_keeping.py`; the
look-up of the machine's address in `test_serving.py`; the access token in `test_links.py`.
"""

import inspect
import io
import re
import zipfile
from importlib.resources import files

import pytest
from playwright.sync_api import expect
from streamlit import config, delta_generator
from streamlit.components.v2 import manifest_scanner
from streamlit.components.v2.component_manager import BidiComponentManager

import clustering_core as cc
from clustering_core.exporting import export_bytes
from cutline.paths import HOME


def sources(*folders):
    paths = (path for folder in folders for path in (HOME / folder).rglob("*.*"))
    return "\n".join(p.read_text() for p in paths if p.suffix in (".py", ".js", ".css"))


def test_streamlit_still_writes_every_name_that_our_styles_and_scripts_select():
    ours = sources("cutline", "pages")
    names = {*re.findall(r"""(?<![\w-])st[A-Z]\w+|data-test-[a-z-]+""", ours)}
    assert {"stMainBlockContainer", "data-test-script-state"} <= names
    scripts = (files("streamlit") / "static/static/js").iterdir()
    theirs = "".join(script.read_text("utf-8") for script in scripts if script.name.endswith(".js"))
    written = {*re.findall(r"""["'`](st[A-Z]\w+|data-test-[a-z-]+)""", theirs)}
    assert names <= written


def test_streamlit_still_has_the_options_that_we_set():
    """It would only warn."""
    names = set(re.findall(r'config\.set_option\("([\w.]+)"', sources("cutline")))
    assert "logger.enableRich" in names
    assert names <= config.get_config_options().keys()


def test_streamlits_chores_at_the_start_can_still_be_skipped(monkeypatch):
    asked = []
    monkeypatch.setattr(manifest_scanner, "scan_component_manifests", lambda: asked.append(1) or [])
    BidiComponentManager().discover_and_register_components(start_file_watching=False)
    assert asked

    monkeypatch.setattr(delta_generator, "_use_warning_has_been_displayed", True)
    monkeypatch.setattr(inspect, "stack", lambda: pytest.fail("It read every loaded module."))
    delta_generator._maybe_print_use_warning()


def test_the_markup_of_streamlit_and_plotly_is_as_our_styles_and_scripts_expect(visitor):
    page = visitor.page
    visitor.open("/cluster?sample=penguins")
    visitor.expect_clusters(3)
    idle = "[data-test-script-state=notRunning][data-test-connection-state=CONNECTED]"
    expect(page.locator(idle)).to_have_count(1)
    # A keyed container has a wrapper to itself, by which the progress bar is placed.
    expect(page.locator("div:has(> .st-key-cl-progress) > *")).to_have_count(1)
    expect(page.locator(".cl-scatter .js-plotly-plot .plotly .modebar")).to_have_count(1)

    # The canvas is placed by `_fullLayout`, and must cover the area that Plotly zooms and lassos.
    page.wait_for_function(
        """() => {
            const [painted, plotted] = [".cl-points", ".nsewdrag"].map((part) =>
                document.querySelector(`.cl-scatter ${part}`).getBoundingClientRect().toJSON());
            return Object.keys(painted).every((at) => Math.abs(painted[at] - plotted[at]) <= 1);
        }"""
    )
    a_day = """Plotly.newPlot(document.createElement("div"), [{ x: ["1970-01-02"] }])
        .then((plot) => plot._fullLayout.xaxis.r2l("1970-01-02"))"""
    assert page.evaluate(a_day) == 86_400_000


def test_the_xml_that_python_pptx_has_no_setting_for_is_in_the_slides():
    run = cc.cluster(cc.read_table(HOME / "data" / "twelve-points.csv"), k=2)
    deck = zipfile.ZipFile(io.BytesIO(export_bytes(run, ".pptx")))
    xml = "".join(deck.read(name).decode() for name in deck.namelist() if name.endswith(".xml"))
    assert "type=" not in re.search("<p:sldSz[^>]*>", xml)[0]
    no_style = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
    assert set(re.findall("<a:tableStyleId>(.*?)<", xml)) == {no_style}
    bars = re.findall(r'<c:dPt>\s*<c:idx val="\d+"/>\s*(<[^>]*>)', xml)
    assert set(bars) == {'<c:invertIfNegative val="0"/>'}
