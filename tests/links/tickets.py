"""The upload boxes and download buttons of a page that AppTest has run."""

import json

from clustering_core.reading import Source
from cutline.server import transfers


def _shown(app, kind):
    """Each one's label and ticket, by its key."""
    protos = (element.proto for element in app.get("bidi_component"))
    data = {p.id.split("-", 2)[2]: json.loads(p.json) for p in protos if p.component_name == kind}
    return {key: (each["label"], transfers.find(each["ticket"])) for key, each in data.items()}


def give(app, key, name, data):
    """The next run takes the file."""
    _, ticket = _shown(app, "cutline_upload")[key]
    ticket.file = Source(name, data)


def downloads(app):
    """Each button's file name and the function that builds the file, by its label."""
    return {label: ticket.offer for label, ticket in _shown(app, "cutline_download").values()}
