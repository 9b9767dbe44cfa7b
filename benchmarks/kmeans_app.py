"""The peer for a crowd: sizes, a scatter plot and an elbow plot, with nothing else to do.

Each visitor's table and elbow are cached. Their chosen k is fitted on each change.
"""

import pandas as pd
import plotly.express as px
import streamlit as st
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

from benchmarks.inputs import file_of


def fit(table: pd.DataFrame, k: int) -> KMeans:
    return KMeans(k, n_init=10, random_state=0).fit(scale(table))


@st.cache_resource
def table_and_elbow(mark: str) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(file_of("groups", 5_000, ".csv")).add_prefix(mark)
    return table, pd.Series({k: fit(table, k).inertia_ for k in range(1, 11)})


table, elbow = table_and_elbow(st.session_state.setdefault("mark", st.query_params.get("mark")))
labels = fit(table, st.number_input("Clusters (k)", 1, 10, 3, key="kmeans-k")).labels_
st.dataframe(pd.Series(labels).value_counts())
st.plotly_chart(px.scatter(table, *table.columns[:2], color=labels.astype(str)))
st.plotly_chart(px.line(elbow))
