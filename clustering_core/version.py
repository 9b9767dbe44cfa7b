"""The one place that names the release. A checkout that was never installed has no metadata."""

__version__ = "0.3.0"
