// Keeps the tab's work in this browser, sends it back when the server has lost it, and offers recent
// work to a tab that has none. The browser's half of recovery.py.

import { element } from "./bridge.js";
import { keep, markOf, projectFile, SITE, slot, tidy } from "./storage.js";

/** @typedef {import("./storage.js").Work} Work */
/**
 * @typedef {object} Data
 * @property {string} person
 * @property {number} days
 * @property {string | null} mark the one that the server's work was begun under
 * @property {boolean} resuming the page waits for this tab's own work
 * @property {string} [keep] the ticket for fetching the work, if there is any
 * @property {string} [open] the ticket for sending it, if there is none
 */

const WHILE_RUNNING = 1000; // milliseconds between saves
const RENEWAL = 3_600_000; // work that is only looked at counts as used, too
const NOT_KEPT =
  "Your work could not be kept in this browser, whose storage may be full or blocked. To come back to it, download the project on the Share page.";
const UNREACHED = "Your work didn't reach the server. Check the connection and try again.";

/** @type {Data} */
let data;
/** @type {(name: string, value: unknown) => void} */
let tell;
/** @type {Work | null} as this page last kept it */
let own = null;
let earlier = ""; // the id of the kept work that the tab's present work goes on from
let awaited = false; // the server has let go of the work, which comes back when the analyst does
// Work that was sent, until a page of it is drawn. If it brings the server down, it isn't sent again unasked.
let unproven = false;
let sending = false;
let refused = ""; // the files that there was no room for
let timer = 0;
let queue = Promise.resolve();

const root = element("div", { className: "cl-recovery" });
const recent = element("div", {}, root);
const status = element("p", { className: "cl-line", role: "status" }, root);
const otherTabs = new BroadcastChannel("cutline");

/** @param {{parentElement: HTMLElement, data: Data, setTriggerValue: typeof tell}} mount */
export default function (mount) {
  const before = data;
  [data, tell] = [mount.data, mount.setTriggerValue];
  if (root.parentNode !== mount.parentElement) mount.parentElement.append(root);
  if (JSON.stringify(before) !== JSON.stringify(data)) inTurn(() => follow(before));
  saveSoon();
}

/** @param {Data} [before] */
function follow(before) {
  if (!data.keep) [own, earlier, refused] = [null, "", ""];
  else if (!before) earlier = sessionStorage.getItem(slot(data.person)) ?? "";
  awaited = Boolean((awaited || before?.keep) && data.open && !data.resuming);
  if (data.keep ? !refused : before?.keep) say("");
  return offer();
}

/** One at a time. @param {() => Promise<unknown>} step */
function inTurn(step) {
  queue = queue.then(step).then(
    () => {},
    () => {
      if (data.resuming) tell("missing", Date.now());
      else if (data.keep) say(NOT_KEPT);
    },
  );
}

/** @param {string} words */
function say(words) {
  status.textContent = words;
}

/** @param {string} ticket @param {string} name @param {Blob} [body] */
function post(ticket, name, body) {
  const headers = { "X-Cutline-Ticket": ticket, "X-Cutline-Name": encodeURIComponent(name) };
  return fetch(new URL("transfer", location.href), { method: "POST", headers, body }).catch(() => Response.error());
}

// Keeping

/** @type {HTMLElement} */
const app = document.querySelector("[data-test-script-state]");
const isIdle = () => app.dataset.testScriptState === "notRunning";
new MutationObserver(saveSoon).observe(app, { attributeFilter: ["data-test-script-state"] });
// Another tab has gone on from the same work, and may have replaced it.
otherTabs.onmessage = (/** @type {MessageEvent<string>} */ { data: replaced }) =>
  replaced === own?.id && inTurn(async () => own && store(own));

function saveSoon() {
  clearTimeout(timer);
  timer = setTimeout(() => inTurn(save), isIdle() ? 50 : WHILE_RUNNING);
}

async function save() {
  if (app.dataset.testConnectionState !== "CONNECTED" || !root.isConnected) return;
  if (!isIdle()) saveSoon();
  if (heedMark() || !data.keep) return;
  const { person, mark } = data;
  const drawn = isIdle();
  const answer = await post(data.keep, own && Date.now() - own.used < RENEWAL ? own.revision : "");
  if (answer.status === 500) say(NOT_KEPT);
  const work = answer.status === 200 ? await answer.json().catch(() => {}) : null;
  if (work && String(work.files) !== refused) await store({ ...work, id: `${person} ${work.revision}`, person, mark });
  if (drawn && answer.ok) unproven = false;
  if (own && !unproven && !refused) sessionStorage.setItem(slot(person), own.id);
}

/** Only files that the browser lacks are fetched. @param {Work} work */
async function store(work) {
  const given = new Map();
  work.used = Date.now();
  try {
    for (;;) {
      const lacking = await keep(work, given, earlier, data.days);
      if (!lacking.length) break;
      for (const key of lacking) {
        const answer = await post(data.keep ?? "", key);
        const isFile = answer.headers.get("Content-Type") === "application/octet-stream";
        if (!isFile) return; // the work has moved on, and the next save follows it
        given.set(key, await answer.blob());
      }
    }
  } catch (error) {
    refused = String(work.files);
    sessionStorage.removeItem(slot(work.person)); // older work must not come back as if it were this
    throw error;
  }
  // Another replica may still hold older work under an earlier token of this tab's.
  sessionStorage.setItem(SITE, JSON.stringify(JSON.parse(sessionStorage.getItem(SITE) ?? "[]").slice(0, 1)));
  if (earlier !== work.id) otherTabs.postMessage(earlier);
  [own, earlier, refused] = [work, work.id, ""];
  say("");
}

// Forgetting. A new mark makes all work under the old one void, in every tab, open now or later.

function forget() {
  localStorage.setItem(slot(data.person), crypto.getRandomValues(new Uint32Array(4)).join("-"));
  inTurn(offer);
}

/** Tells the server of a mark that it has yet to hear of. True if there is one. */
function heedMark() {
  const mark = markOf(data.person);
  if (mark !== data.mark) tell("mark", mark);
  return mark !== data.mark;
}

document.addEventListener(
  "click",
  ({ target }) => /** @type {Element} */ (target).closest(".st-key-forget button") && forget(),
);
addEventListener("storage", ({ key }) => key === slot(data.person) && inTurn(offer));

// Bringing back

async function offer() {
  const works = (await tidy(data.days)).filter(({ person }) => person === data.person);
  heedMark();
  recent.replaceChildren(...(data.open && !data.resuming && works.length ? listed(works) : []));
  if (data.resuming) await resume();
}

// A tab in the background waits, so that it costs the server nothing until it is looked at.
async function resume() {
  if (!data.open || document.hidden || sending) return;
  const id = sessionStorage.getItem(slot(data.person));
  const work = id && (await tidy(data.days)).find((each) => each.id === id);
  if (!(work && (await send(work))) && data.resuming) tell("missing", Date.now());
}

document.addEventListener("visibilitychange", () => inTurn(document.hidden ? save : data.resuming ? resume : offer));
for (const sign of ["pointermove", "keydown"]) {
  addEventListener(sign, () => {
    if (awaited) inTurn(resume);
    awaited = false;
  });
}

/** @param {Work} work */
async function send(work) {
  if (!data.open || sending) return false;
  [unproven, sending] = [true, true];
  sessionStorage.removeItem(slot(data.person));
  recent.inert = true;
  say(`Bringing back ${work.title}…`);
  const answer = await projectFile(work).then((file) => post(data.open, work.title, file), Response.error);
  const isOurs = answer.headers.get("Content-Type")?.startsWith("text/plain");
  [recent.inert, sending] = [false, false];
  say(answer.ok ? "" : isOurs ? await answer.text() : UNREACHED);
  if (answer.ok) tell("sent", Date.now());
  return answer.ok;
}

/** @param {Work[]} works */
function listed(works) {
  const heading = element("header");
  element("h2", { textContent: "Recent work" }, heading);
  const days = `${data.days} day${data.days === 1 ? "" : "s"}`;
  element("span", { textContent: `Kept in this browser for ${days} after you last use it.` }, heading);
  button("Forget my data", heading).onclick = () =>
    confirm("Remove all your work from this browser, its tabs and the server? This can’t be undone.") && forget();
  const list = element("ul", { ariaLabel: "Recent work" });
  for (const work of works) {
    const item = element("li", {}, list);
    const used = new Date(work.used).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    Object.assign(button(work.title, item), { className: "cl-strong", onclick: () => send(work) });
    element("span", { textContent: `${work.about} · ${used}` }, item);
    const remove = Object.assign(button("Remove", item), { ariaLabel: `Remove ${work.title}` });
    remove.onclick = () =>
      confirm(`Remove ${work.title} and your work on it from this browser?`) &&
      inTurn(() => tidy(data.days, work.id).then(offer));
  }
  return [heading, list];
}

/** @param {string} textContent @param {HTMLElement} parent */
const button = (textContent, parent) => element("button", { type: "button", textContent }, parent);
