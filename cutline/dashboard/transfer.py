"""Files in and out of a page."""

from collections.abc import Callable, Sequence

import streamlit as st

from clustering_core.reading import Source


def uploader(
    label: str, suffixes: Sequence[str], on_file: Callable[[Source], None], *, key: str, max_mb: int
) -> None:
    """Calls `on_file` once for each file chosen, before the page's next run. It keeps nothing."""
    turn = st.session_state.get(f"{key}-turn", 0)

    def chosen() -> None:
        if file := st.session_state.get(f"{key}-{turn}"):
            st.session_state[f"{key}-turn"] = turn + 1
            on_file(Source(file.name, file.getvalue()))

    st.file_uploader(
        label,
        list(suffixes),
        key=f"{key}-{turn}",
        on_change=chosen,
        max_upload_size=max_mb,
        label_visibility="collapsed",
    )


def download_button(
    label: str, build: Callable[[], bytes], file_name: str, *, key: str, primary: bool = False
) -> None:
    """`build` runs on a click, as a job of this visitor's, and can't read the page's state."""
    st.download_button(
        label,
        build,
        file_name=file_name,
        key=key,
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
    )
