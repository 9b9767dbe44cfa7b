"""Every tab's workspace and cached results, held for an idle time within a memory budget."""

import threading
import time
from collections.abc import Iterable

from clustering_core.cache import Cache
from clustering_core.problems import Problem
from clustering_core.wording import count
from cutline.server import capacity, sessions
from cutline.server.workspace import Workspace

CACHE = Cache(max_bytes=capacity.CACHE_MB * capacity.MB)

# A tab that went this recently may be refreshing, or between networks.
RESULTS_GRACE = 15  # seconds
UPLOAD_GRACE = 300

IDLE_TIME = count(capacity.IDLE_MINUTES, "minute")
FORGOTTEN = "Your file, settings and results have been removed from the server and this browser."
IDLE = f"Your work was removed from the server after {IDLE_TIME} without use."
CROWDED = "Your work was removed while this tab was away, to make room on the server."
UNKNOWN = (
    "The server was restarted, or this tab was away too long. If a file was open, open it again."
)

_lock = threading.RLock()
_held: dict[str, Workspace] = {}


def touch(workspace: Workspace) -> None:
    with _lock:
        workspace.seen = time.monotonic()
        _held[workspace.token] = workspace


def reclaim(tokens: list[str], user: object) -> Workspace:
    """A copy of the first of a tab's earlier workspaces that is still held."""
    with _lock:
        earlier = next((_held[token] for token in tokens if token in _held), None)
        if earlier is None:
            return Workspace(loss=UNKNOWN if tokens else "")
        if earlier.user != user:
            return Workspace()
        copy = earlier.copy()
        if not sessions.is_connected(earlier.session_id):  # refreshed, not duplicated
            del _held[earlier.token]
            _wipe(earlier, "")
        return copy


def forget(asking: Workspace) -> None:
    """In its duplicates too, and in this person's other tabs in that browser, open or closed."""
    owner, visitor = asking.owner, (asking.browser, asking.user, asking.mark)
    with _lock:
        for each in {asking, *_held.values()}:
            same = each.browser and (each.browser, each.user, each.mark) == visitor
            if same or each.owner == owner:
                _wipe(each, FORGOTTEN)
        _drop_results()


def heed(workspace: Workspace, mark: str) -> None:
    """A new mark means "Forget my data" in another tab, which may have another server."""
    if mark and workspace.mark not in (None, mark):
        forget(workspace)
    workspace.mark = mark


def make_room(workspace: Workspace, wanted: dict[int, int], arriving: int = 0) -> None:
    """For `wanted` in place of what `workspace` holds. Nobody at work loses anything for it.

    `arriving` is the bytes of other uploads that no workspace holds yet.
    """
    budget = capacity.UPLOADS_MB * capacity.MB - arriving
    with _lock:
        staying = [each for each in _held.values() if each is not workspace]
        leaving = []
        spare = [each for each in _closed(UPLOAD_GRACE) if each is not workspace]
        while _bytes(staying, wanted) > budget and spare:
            leaving.append(spare.pop())
            staying.remove(leaving[-1])
        if _bytes(staying, wanted) <= budget:
            for each in leaving:
                _wipe(each, CROWDED)
            return
    if sum(wanted.values()) > budget + arriving:
        message = (
            f"This file needs more than the {capacity.UPLOADS_MB:,} MB that the server keeps for "
            "open files. Save a copy with fewer rows or columns, or raise CUTLINE_UPLOADS_MB."
        )
    else:
        message = (
            "The server is holding as many files as it has room for. Try again in a few minutes, "
            "or use “Forget my data” in a tab that you have finished with."
        )
    raise Problem("server_full", message)


def sweep() -> None:
    """Run by a timer, so that a server forgets even when nobody visits."""
    with _lock:
        for workspace in list(_held.values()):
            if sessions.is_connected(workspace.session_id):
                workspace.connected = time.monotonic()
            if _idle_for(workspace) > capacity.IDLE_MINUTES * 60:
                if workspace.holdings():
                    _wipe(workspace, IDLE)  # it stays for another idle time, to say so
                else:
                    del _held[workspace.token]
                    _wipe(workspace, workspace.loss)
        for workspace in _closed(0)[capacity.CLOSED_TABS :]:
            _wipe(workspace, CROWDED)
        _drop_results()


def _closed(seconds: float) -> list[Workspace]:
    """Those with a file whose tab has been away that long, the latest first."""
    away = [each for each in _held.values() if _is_away(each, seconds) and each.holdings()]
    return sorted(away, key=_idle_for)


def _is_away(workspace: Workspace, seconds: float) -> bool:
    gone_for = time.monotonic() - max(workspace.seen, workspace.connected)
    return gone_for > seconds and not sessions.is_connected(workspace.session_id)


def _idle_for(workspace: Workspace) -> float:
    return time.monotonic() - workspace.seen


def _bytes(workspaces: Iterable[Workspace], more: dict[int, int]) -> int:
    sizes = {held: size for each in workspaces for held, size in each.holdings().items()}
    return sum((sizes | more).values())


def _wipe(workspace: Workspace, why: str) -> None:
    workspace.wipe(why)
    sessions.redraw_or_close(workspace.session_id)


def _drop_results() -> None:
    CACHE.keep_only({each.owner for each in _held.values() if not _is_away(each, RESULTS_GRACE)})
