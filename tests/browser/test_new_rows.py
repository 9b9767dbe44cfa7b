import pandas as pd
from playwright.sync_api import expect

import clustering_core as cc
from cutline.samples import SAMPLES


def give(visitor, key, path):
    visitor.page.locator(f"[class*=st-key-{key}] input[type=file]").set_input_files(path)


def test_somebody_elses_model_places_a_file_and_a_typed_row(visitor, tmp_path):
    run, page = cc.cluster(cc.reading.read(SAMPLES["penguins"].source())), visitor.page
    rows = run.table.frame[::3]
    rows[rows.columns[::-1]].to_csv(new := tmp_path / "new.csv", sep=";", decimal=",", index=False)
    cc.export(run, model := tmp_path / "model.json")

    visitor.open("/new_rows")
    give(visitor, "new-rows-model", model)
    give(visitor, "new-rows-file", new)
    expect(page.get_by_text("No need to refit")).to_be_in_viewport()
    expect(page.get_by_role("region", name="Shares")).to_be_in_viewport(ratio=1)
    back = pd.read_excel(visitor.download("Download Excel", tmp_path), engine="openpyxl")
    assert back["cluster"].astype("Int64").tolist() == run.labels[::3].tolist()

    page.get_by_text("Type one row").click()
    for name in run.analysis.preparation.clustered:
        field = page.get_by_label(name.replace("_", " "), exact=True)
        field.fill(str(run.table.frame[name][200]))
        field.press("Enter")
    visitor.settle()
    expect(page.locator("p.cl-strong[role=status]")).to_contain_text(f"{run.labels[200]} · ")
