"""The clustering engine behind Cutline. It needs no Streamlit."""
