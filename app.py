"""Start with `cutline` or `streamlit run app.py`."""

import streamlit as st

# Streamlit imports this file once to find `app`, then runs it as __main__ for every visit.
if __name__ == "__main__":
    from cutline.dashboard import shell

    shell.main()
else:
    from cutline.server import startup

    app = st.App(__file__, **startup.set_up())
