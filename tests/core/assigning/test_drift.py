import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import clustering_core as cc
from clustering_core import assigning
from clustering_core.assigning.drift import _change
from clustering_core.explaining import chance_of_at_least
from clustering_core.reading import from_frame

XYZ = list("xyz")


@pytest.fixture(scope="module")
def model(groups, saved):
    return saved(cc.cluster(groups(1000), columns=XYZ, k=3), ("A", "B", "C"))


def drift(model, rows):
    return assigning.drift(assigning.assign(model, from_frame(rows)))


@pytest.mark.parametrize("rows", [20, 500])
def test_fresh_samples_of_the_same_population_raise_no_alarm(rows, model, groups):
    grades = [drift(model, groups(rows, seed)).grade for seed in range(1, 81)]
    assert grades.count("steady") >= 79


def test_a_small_original_is_allowed_its_own_luck(groups, saved):
    fresh = groups(20_000, seed=99)
    for seed in range(15):
        model = saved(cc.cluster(groups(60, seed), columns=XYZ, k=3))
        assert drift(model, fresh).grade == "steady"


def test_real_rows_split_at_random_raise_no_alarm(outside_data, saved):
    frame = cc.read_table(outside_data / "files" / "marketing_campaign_tab.csv").frame
    frame = frame.sample(frac=1, random_state=0)
    model = saved(cc.cluster(frame[:1000], k=4))
    grades = {drift(model, frame[start : start + 20]).grade for start in range(1000, 1400, 20)}
    assert grades | {drift(model, frame[1000:]).grade} == {"steady"}


def test_a_trifle_in_very_many_rows_is_no_reason_to_refit(groups, saved):
    model = saved(cc.cluster(groups(20_000), columns=XYZ, k=3))
    rows = groups(100_000, seed=1)
    assert drift(model, rows.assign(z=rows.z + 0.1)).grade == "steady"
    assert drift(model, rows.assign(z=rows.z + 0.3)).grade == "watch"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda draw: draw(300, 1).eval("z = z + 1"), "“z” is above"),
        (lambda draw: draw(20, 1).eval("z = z + 3"), "“z” is above"),
        (lambda draw: draw(300, 1).eval("z = z * 0.4"), "“z” is between"),
        (lambda draw: draw(300, 1).assign(z=lambda d: d.z.where(d.index % 4 > 0)), "“z” is empty"),
        (lambda draw: draw(300, 1, (0.2, 0.3, 0.5)), "In “C”"),
        (lambda draw: draw(300, 1, (0.9, 0.1), [[0, 0, 0], [20, 20, 0]]), "Far from every"),
    ],
)
def test_a_real_change_is_named_and_calls_for_a_refit(change, words, model, groups):
    found = drift(model, change(groups))
    assert found.message.startswith("Time to refit")
    assert any(each.sentence.startswith(words) for each in found.changes)


def test_the_shares_quoted_are_those_of_the_rows(model, groups):
    old, new = groups(1000), groups(300, 1).eval("z = z + 1")
    change = drift(model, new).columns[2]
    edge = float(change.subject.split()[-1])
    assert (change.before, change.now) == pytest.approx([(d.z > edge).mean() for d in (old, new)])


def test_categories_answers_and_dates_are_worded(shoppers, shoppers_run):
    later = shoppers.Joined + pd.Timedelta(days=400)
    rows = shoppers.assign(Region="Ost", Member="yes", Joined=later)
    found = cc.drift(shoppers_run, rows, as_of=shoppers.Joined.max())
    subjects = [change.subject for change in found.columns]
    assert subjects[2] == "“Region” is rare or never seen"
    assert subjects[4] == "“Member” is yes"
    day = pd.Timestamp(subjects[5].removeprefix("“Joined” is after "))
    assert found.columns[5].before == np.mean(shoppers.Joined > day)


def test_a_handful_of_rows_is_not_judged(model, groups):
    found = drift(model, groups(5, 1).eval("z = z + 50"))
    assert (found.grade, found.changes) == ("too_few", [])


@pytest.mark.parametrize(("before", "now", "side"), [(30, 15, "less"), (70, 4, "greater")])
def test_the_test_is_fishers(before, now, side):
    level = 2 * fisher_exact([[before, 100 - before], [now, 20 - now]], alternative=side).pvalue
    grades = [_change("", before, 100, now, 20, level * times).grade for times in (0.99, 1.01)]
    assert grades == ["steady", "refit"]


@pytest.mark.parametrize(
    ("now", "new", "before", "old"),
    [
        (9, 10, 3, 12),
        (10, 10, 0, 50),
        (1, 1, 1, 2),
        (14, 30, 400, 2240),
        (2_400, 10**6, 20, 20_000),
    ],
)
def test_the_chance_of_a_change_is_fishers(now, new, before, old):
    expected = fisher_exact([[now, new - now], [before, old - before]], "greater").pvalue
    found = chance_of_at_least(now, new, now + before, new + old)
    assert found == pytest.approx(expected, rel=1e-7, abs=0)
