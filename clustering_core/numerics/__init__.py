"""The mathematics, as plain functions over arrays. Nothing here knows of settings or messages."""
