"""Users' text inside a Plotly figure."""

from html import escape


def literal(words: object, longest: int | None = None) -> str:
    """Users' text as a Plotly title, tick or hover value, where tags would otherwise work."""
    text = str(words)
    if longest and len(text) > longest:
        text = text[: longest - 1] + "…"
    return escape(text, quote=False).replace("%{", "%&#123;")
