"""A visitor without a browser: it speaks Streamlit's protocol, so that many fit on one machine."""

import time

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

PATIENCE = 120  # seconds


class LightClient:
    def __init__(self, url):
        self.url, self.page, self.elements = url, "", []
        self.http = requests.Session()
        self.http.trust_env = False  # no proxy
        self.http.get(f"{url}/_stcore/health", timeout=PATIENCE)
        self.xsrf = self.http.cookies["_streamlit_xsrf"]

    def __enter__(self):
        address = f"ws{self.url.removeprefix('http')}/_stcore/stream"
        self.connection = connect(
            address, proxy=None, compression=None, max_size=None, open_timeout=PATIENCE
        )
        self.socket = self.connection.__enter__()
        self.go_to("")
        return self

    def __exit__(self, *error):
        self.connection.__exit__(*error)
        self.http.close()

    def go_to(self, page):
        self.page = page
        return self._run()

    def set_number(self, key, value):
        """Gives the seconds until the whole page was sent."""
        return self._run(WidgetState(id=self._widget("number_input", key).id, double_value=value))

    def upload(self, name, data):
        self._send(file_urls_request={"file_names": [name], "session_id": self.session_id})
        urls = self._until("file_urls_response").file_urls[0]
        self.http.put(
            self.url + urls.upload_url,
            files={"file": (name, data)},
            headers={"X-Xsrftoken": self.xsrf},
            timeout=PATIENCE,
        ).raise_for_status()
        chosen = WidgetState(id=self._widget("file_uploader", "data-file").id)
        chosen.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(data), file_id=urls.file_id, file_urls=urls
        )
        return self._run(chosen)

    def ask_for_download(self, label):
        """Gives the address of the file, once it is built."""
        buttons = (element.download_button for element in self.elements)
        wanted = {"file_id": next(b for b in buttons if b.label == label).deferred_file_id}
        self._send(
            backend_operation_request={"session_id": self.session_id, "deferred_file": wanted}
        )
        return self.url + self._until("backend_operation_response").deferred_file.url

    @property
    def everything(self):
        """Every byte of the last run's page."""
        return b"".join(element.SerializeToString() for element in self.elements)

    @property
    def failed(self):
        return any(e.HasField("exception") or 'role="alert"' in e.html.body for e in self.elements)

    def _widget(self, kind, key):
        return next(w for e in self.elements if key in (w := getattr(e, kind)).id)

    def _run(self, *changed):
        start = time.perf_counter()
        self._send(rerun_script={"page_name": self.page, "widget_states": {"widgets": changed}})
        while self._until("script_finished") == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            pass
        return time.perf_counter() - start

    def _send(self, **fields):
        self.socket.send(BackMsg(**fields).SerializeToString())

    def _until(self, kind):
        while True:
            message = ForwardMsg.FromString(self.socket.recv(PATIENCE))
            if message.HasField("new_session"):
                self.session_id, self.elements = message.new_session.initialize.session_id, []
            elif message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)
            if message.HasField(kind):
                return getattr(message, kind)
