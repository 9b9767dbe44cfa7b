"""Hands a tab's work to its browser, which keeps it. The server stores nothing."""

import hashlib

from starlette.responses import JSONResponse, Response

from clustering_core.wording import count
from cutline.document import Document
from cutline.server.workspace import Workspace

_PRIVATE = {"Cache-Control": "no-store"}


def answer(workspace: Workspace, name: str) -> Response:
    """The file with this key, or else the project's first line unless this is its digest."""
    bundle = workspace.bundle()
    if bundle is None:
        return Response(status_code=204)
    if source := bundle.sources.get(name):
        return Response(source.data, headers=_PRIVATE, media_type="application/octet-stream")
    revision = hashlib.sha256(bundle.head).hexdigest()
    if name == revision:
        return Response(status_code=204)
    document = bundle.project.document
    main = document.file or document.new_rows.model or next(iter(bundle.sources))
    work = {
        "revision": revision,
        "head": bundle.head.decode(),
        "files": list(bundle.sources),
        "main": main,
        "title": bundle.sources[main].name,
        "about": _about(document),
    }
    return JSONResponse(work, headers=_PRIVATE)


def _about(document: Document) -> str:
    """Enough to tell two pieces of work on one file apart."""
    if not (analysis := document.analysis):
        return "New rows"
    columns = count(len(analysis.preparation.clustered), "column")
    tallies = {"name": document.names, "pin": document.pins.pins, "edit": analysis.edits.steps}
    own = [count(len(each), noun) for noun, each in tallies.items() if each]
    return ", ".join([f"{analysis.algorithm.title} on {columns}", *own])
