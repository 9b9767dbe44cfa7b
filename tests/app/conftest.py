import io
import json
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from streamlit.testing.v1 import AppTest

from cutline.paths import HOME
from cutline.server import jobs
from cutline.server.channel import Channel
from tests.links import tickets


@dataclass
class Dashboard:
    """The app as AppTest runs it. No step may end in an exception."""

    app: AppTest

    @classmethod
    def start(cls, page="data", secrets=None, **query):
        app = AppTest.from_file(HOME / "app.py", default_timeout=120)
        app.query_params.update(query)
        app.secrets.update(secrets or {})
        return cls(app).go_to(page)

    def run(self):
        self.app.run()
        assert not self.app.exception
        return self

    def go_to(self, page):
        self.app.switch_page(f"pages/{page}.py")
        return self.run()

    def control(self, name):
        return self.app.get_by_key(self.workspace.controls[name].key)

    def set(self, key, value):
        self.control(key).set_value(value)
        return self.run()

    def click(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def change_all(self, how):
        self.app.get_by_key("change-all").click(how)
        return self.run()

    def cluster_only_on(self, query):
        return self.go_to("features").set("find-columns", query).change_all("Cluster on these only")

    def drawn(self, key):
        """What one of our components is told to draw."""
        (packed,) = (c.proto.bytes for c in self.app.get("bidi_component") if c.key == key)
        return json.loads(packed[4 : 4 + int.from_bytes(packed[:4], "little")])

    def screen(self):
        return Screen(self)

    def upload(self, name, data):
        return self.go_to("data").give("data-file", name, data)

    def give(self, key, name, data):
        tickets.give(self.app, key, name, data)
        return self.run()

    @property
    def workspace(self):
        return self.app.session_state["cutline"]

    @property
    def work(self):
        return self.workspace.work

    @property
    def fields(self):
        """What the text fields show."""
        return [field.value for field in self.app.text_input]

    @property
    def words(self):
        return " ".join(element.proto.body for element in self.app.get("html"))


class Screen:
    """The page as a browser has it now, to act on later, as a browser that is behind does.

    Like a browser, it sends the value of every widget with each action.
    """

    def __init__(self, board):
        self.board, self.buttons = board, list(board.app.button)
        self.widgets = [*board.app.text_input, *board.app.number_input]
        self.states = board.app._tree.get_widget_states()

    def fill(self, label, value):
        """Without sending it yet."""
        (id,) = (widget.id for widget in self.widgets if widget.label == label)
        state = self._state(id)
        setattr(state, "string_value" if isinstance(value, str) else "double_value", value)
        return self

    def click(self, label, which=0):
        state = self._state([each.id for each in self.buttons if each.label == label][which])
        state.trigger_value = True
        self.send()
        state.trigger_value = False
        return self

    def send(self):
        self.board.app._run(self.states)
        assert not self.board.app.exception
        return self

    def _state(self, id):
        return next(state for state in self.states.widgets if state.id == id)


@pytest.fixture(autouse=True)
def every_step_could_cross_to_a_worker(monkeypatch):
    """Without workers steps run in place, which would hide one that can't be pickled."""
    in_worker = jobs._Job.in_worker

    def checked(job, compute):
        result = in_worker(job, compute)
        if not jobs.pool:
            Channel(SimpleNamespace(makefile=lambda *_: io.BytesIO())).send(compute, result)
        return result

    monkeypatch.setattr(jobs._Job, "in_worker", checked)


@pytest.fixture
def dashboard():
    def start(page="data", sample=None):
        return Dashboard.start(page, sample=sample) if sample else Dashboard.start(page)

    return start
