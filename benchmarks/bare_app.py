"""The peer for a cold start: the least that draws the penguins' clusters. `?empty` draws none."""

from pathlib import Path

import streamlit as st

st.title("Penguins")
if "empty" not in st.query_params:
    import pandas as pd
    import plotly.express as px
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import scale

    table = pd.read_excel(Path(__file__).parents[1] / "data" / "penguins.xlsx", engine="calamine")
    rows = table.select_dtypes("float").dropna()
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(scale(rows))
    st.plotly_chart(px.scatter(rows, *rows.columns[:2], color=labels.astype(str)))
