from dataclasses import dataclass

import pytest
from streamlit.testing.v1 import AppTest

from cutline.paths import HOME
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
    def words(self):
        return " ".join(element.proto.body for element in self.app.get("html"))


@pytest.fixture
def dashboard():
    def start(page="data", sample=None):
        return Dashboard.start(page, sample=sample) if sample else Dashboard.start(page)

    return start
