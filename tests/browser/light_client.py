"""A visitor without a browser: it speaks Streamlit's protocol, so that many fit on one machine."""

import json
import re
import time
from urllib.parse import quote, urljoin, urlsplit

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

PATIENCE = 120  # seconds


class LightClient:
    def __init__(self, url, page="", query=""):
        self.url, self.page, self.query, self.elements = url, page, query, []
        self.http = requests.Session()
        self.http.trust_env = False  # no proxy

    def __enter__(self):
        self.http.get(f"{self.url}/_stcore/health", timeout=PATIENCE)
        address = urlsplit(self.url)
        self.connection = connect(
            f"ws{self.url.removeprefix('http')}/_stcore/stream",
            origin=f"{address.scheme}://{address.netloc}",
            subprotocols=["streamlit", self.http.cookies["_streamlit_xsrf"]],
            additional_headers={"Cookie": "; ".join(map("=".join, self.http.cookies.items()))},
            proxy=None,
            compression=None,
            max_size=None,
            open_timeout=PATIENCE,
        )
        self.socket = self.connection.__enter__()
        self.go_to(self.page, self.query)
        return self

    def __exit__(self, *error):
        self.connection.__exit__(*error)
        self.http.close()

    def reload(self):
        self.__exit__(None, None, None)
        self.__enter__()

    def go_to(self, page, query=""):
        self.page = page
        return self._run(query=query)

    def set_number(self, key, value):
        """Gives the seconds until the whole page was sent."""
        return self._run(WidgetState(id=self._widget("number_input", key).id, double_value=value))

    def click(self, label):
        button = next(each.button for each in self.elements if each.button.label == label)
        return self._run(WidgetState(id=button.id, trigger_value=True))

    def sign_in(self, user):
        """At the provider of `services.oidc_provider`. Gives the last answer."""
        self.click("Sign in")
        form = self.http.get(urljoin(self.url, self.redirect), timeout=PATIENCE)
        answer = self.http.post(form.url, {"sub": user}, timeout=PATIENCE)
        self.reload()
        return answer

    def ticket(self, label="Spreadsheet file"):
        """Of the upload box or the download button with this label."""
        shown = [json.loads(each.bidi_component.json or "{}") for each in self.elements]
        return next(data["ticket"] for data in shown if data.get("label") == label)

    def post(self, ticket, data=None, name=""):
        headers = {"X-Cutline-Ticket": ticket, "X-Cutline-Name": quote(name)}
        return self.http.post(f"{self.url}/transfer", data, headers=headers, timeout=PATIENCE)

    def upload(self, name, data):
        self.post(self.ticket(), data, name).raise_for_status()
        return self._run()

    def download(self, label):
        response = self.post(self.ticket(label))
        while response.status_code == 202:
            response = self.post(response.text)
        return response

    @property
    def everything(self):
        """Every byte of the last run's page."""
        return b"".join(element.SerializeToString() for element in self.elements)

    @property
    def words(self):
        return " ".join(element.html.body + element.code.code_text for element in self.elements)

    @property
    def failed(self):
        return any(e.HasField("exception") or 'role="alert"' in e.html.body for e in self.elements)

    def _widget(self, kind, key):
        widgets = (getattr(element, kind) for element in self.elements)
        return next(each for each in widgets if re.search(f"-{key}($|--)", each.id))

    def _run(self, *changed, query=""):
        start = time.perf_counter()
        run = {"page_name": self.page, "query_string": query, "widget_states": {"widgets": changed}}
        self.socket.send(BackMsg(rerun_script=run).SerializeToString())
        while self._until_finished() == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            pass
        return time.perf_counter() - start

    def _until_finished(self):
        while True:
            message = ForwardMsg.FromString(self.socket.recv(PATIENCE))
            if message.HasField("new_session"):
                self.session, self.elements = message.new_session, []
            elif message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)
            elif message.HasField("auth_redirect"):
                self.redirect = message.auth_redirect.url
            elif message.HasField("script_finished"):
                return message.script_finished
