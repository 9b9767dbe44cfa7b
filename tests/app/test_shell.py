import pytest

from clustering_core.algorithms import ALGORITHMS
from cutline.dashboard.shell import PAGES
from cutline.samples import SAMPLES


@pytest.mark.parametrize("page", PAGES[1:])
def test_a_page_without_a_file_says_what_is_needed(dashboard, page):
    opened = dashboard(page)
    assert "Upload a spreadsheet or open a sample" in opened.words
    assert [link.proto.label for link in opened.app.get("page_link")] == ["Go to Data"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_page_shows_every_sample_and_its_name(dashboard, sample):
    opened = dashboard("data", sample)
    for page in PAGES:
        assert SAMPLES[sample].file in opened.go_to(page).words
        assert 'role="alert"' not in opened.words


def test_an_unknown_sample_names_the_known_ones(dashboard):
    assert "Choose from: penguins" in dashboard("cluster", "pengwins").words


def test_nothing_is_lost_by_switching_pages_or_methods(dashboard):
    opened = dashboard("cluster", "penguins").set("kmeans-k", 5).set("kmeans-seed", 7)
    opened.set("axis-up", "body_mass_g").set("algorithm", "mean_shift")
    for page in [*PAGES, "cluster"]:
        opened.go_to(page)
    assert opened.work.algorithm.name == "mean_shift"
    opened.set("algorithm", "kmeans")
    shown = [opened.control(key).value for key in ("kmeans-k", "kmeans-seed", "axis-up")]
    assert shown == [5, 7, "body_mass_g"]


def test_looking_at_the_tree_changes_nothing_until_it_is_used(dashboard):
    opened = dashboard("dendrogram", "penguins")
    assert opened.work.algorithm.name == "kmeans"
    assert opened.click("Use this cut").work.run().clustering.sizes.tolist() == [219, 123]


@pytest.mark.parametrize(
    ("method", "key", "value", "words"),
    [
        ("kmeans", "kmeans-k", 13, "from 12 different rows"),
        ("kmeans", "kmeans-k", 0, "greater than or equal to 1"),
        ("mean_shift", "mean_shift-bandwidth", 0.0, "greater than 0"),
    ],
)
def test_a_bad_setting_is_refused_and_the_result_stays(dashboard, method, key, value, words):
    opened = dashboard("cluster", "twelve-points").set("algorithm", method)
    work, shown = opened.work, opened.control(key).value
    assert words in opened.set(key, value).words
    assert opened.work == work
    assert opened.control(key).value == shown


@pytest.mark.parametrize(
    "data",
    [b"", b"a,b\n", b"a,b\n1,2\n", b"a,b\n1,2\n1,2\n1,2\n", b"%PDF-1.7\n\x00\x01\xff" * 50],
    ids=["empty", "no rows", "one row", "identical rows", "no table"],
)
def test_a_file_that_gives_no_result_leaves_the_work_as_it_was(dashboard, data):
    opened = dashboard("cluster", "penguins").set("kmeans-k", 4)
    work = opened.work
    assert 'role="alert"' in opened.upload("bad.csv", data).words
    assert opened.go_to("cluster").work == work


@pytest.mark.parametrize(
    "data",
    [
        b"a,b\n1.5,2\n3.5,7\n",
        b"a\n1.5\n2.5\n9.5\n9.25\n",
        b"a,b,c\n1.5,2,5\ninf,3,5\n2.5,-inf,5\n8.5,9,5\n9.5,8,5\n",
        b"a,b\n" + b"1.5,1\n7.5,3\n" * 30,
    ],
    ids=["two rows", "one column", "infinities and a constant", "two distinct rows"],
)
def test_awkward_tables_give_a_result_or_a_message_everywhere(dashboard, data):
    opened = dashboard().upload("awkward.csv", data)
    assert opened.work.run().clustering.k >= 1
    for method in ALGORITHMS:
        opened.go_to("cluster").set("algorithm", method)
        for page in PAGES[3:]:
            assert "awkward.csv" in opened.go_to(page).words
