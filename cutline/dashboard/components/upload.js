// The upload box: a file that is chosen or dropped goes to transfers.py, and then the page is told.

/** @typedef {{ticket: string, label: string, suffixes: string[], maxMb: number, tooLarge: string}} Data */
/** @typedef {{data: Data, tell: (name: string, value: unknown) => void, request?: XMLHttpRequest}} Box */

const MARKUP = `
  <input type="file" hidden>
  <button type="button" class="cl-upload-choose">
    <svg viewBox="0 0 24 24" aria-hidden="true"><path d="M12 16V5m-5 4 5-5 5 5M5 15v5h14v-5"/></svg>Upload
  </button>
  <span class="cl-upload-hint"></span>
  <div class="cl-upload-progress" hidden>
    <span></span><progress aria-label="Uploaded"></progress><button type="button">Cancel</button>
  </div>`;
const UNREACHED = "The file didn't reach the server. Check the connection and try again.";

/** @type {WeakMap<HTMLElement, Box>} */
const boxes = new WeakMap();

/** @param {{parentElement: HTMLElement, data: Data, setTriggerValue: Box["tell"]}} mount */
export default function ({ parentElement, data, setTriggerValue }) {
  if (!boxes.has(parentElement)) boxes.set(parentElement, create(parentElement));
  Object.assign(boxes.get(parentElement), { data, tell: setTriggerValue });
  const kinds = data.suffixes.map((suffix) => suffix.slice(1).toUpperCase()).join(", ");
  parentElement.querySelector(".cl-upload").ariaLabel = data.label;
  parentElement.querySelector("input").accept = data.suffixes.join(",");
  parentElement.querySelector(".cl-upload-hint").textContent =
    `or drop a file here · up to ${data.maxMb.toLocaleString("en")} MB · ${kinds}`;
}

/** @param {HTMLElement} parent */
function create(parent) {
  const root = Object.assign(document.createElement("div"), { className: "cl-upload", role: "group" });
  root.innerHTML = MARKUP;
  parent.append(root);
  /** @type {Box} */
  const box = { data: null, tell: null };
  const input = root.querySelector("input");
  const [choose, cancel] = root.querySelectorAll("button");

  root.onclick = ({ target }) => {
    if (target !== input && target !== cancel) input.click();
  };
  cancel.onclick = () => {
    box.request.abort();
    choose.focus();
  };
  input.onchange = () => {
    send(root, box, [...input.files]);
    input.value = ""; // or the same file, once corrected, couldn't be chosen again
  };
  root.ondragover = (event) => {
    event.preventDefault();
    root.classList.add("cl-upload-over");
  };
  root.ondragleave = () => root.classList.remove("cl-upload-over");
  root.ondrop = (event) => {
    event.preventDefault();
    root.classList.remove("cl-upload-over");
    send(root, box, [...event.dataTransfer.files]);
  };
  return box;
}

/** What a file holds is for its reader to judge, whatever its suffix.
 * @param {HTMLElement} root @param {Box} box @param {File[]} files */
function send(root, box, files) {
  const [file] = files;
  if (!file) return;
  box.request?.abort();
  root.querySelector("[role=alert]")?.remove();
  /** @param {string} textContent */
  const fail = (textContent) => root.append(Object.assign(document.createElement("p"), { role: "alert", textContent }));
  if (files.length > 1) return fail("Drop one file at a time.");
  if (file.size > box.data.maxMb * 2 ** 20) return fail(box.data.tooLarge);

  const bar = root.querySelector("progress");
  bar.value = 0;
  bar.previousElementSibling.textContent = file.name;
  bar.parentElement.hidden = false;
  const request = new XMLHttpRequest(); // fetch can't report an upload's progress
  box.request = request;
  request.open("POST", new URL("transfer", location.href));
  request.setRequestHeader("X-Cutline-Ticket", box.data.ticket);
  request.setRequestHeader("X-Cutline-Name", encodeURIComponent(file.name));
  request.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / (total || 1);
  };
  request.onloadend = () => {
    bar.parentElement.hidden = true;
  };
  request.onerror = () => fail(UNREACHED);
  request.onload = () => {
    if (request.status === 204) box.tell("sent", Date.now());
    else if (request.getResponseHeader("Content-Type")?.startsWith("text/plain")) fail(request.responseText);
    else fail(`Something between this page and the server refused the file (HTTP ${request.status}).`);
  };
  request.send(file);
}
