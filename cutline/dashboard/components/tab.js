// Swaps tokens with the server: the tab keeps the new one, and hands back those it had. They live
// in sessionStorage, which survives a refresh and is in no address. Sent inline, to save a request.

/** @param {{data: {token: string, person: string}, setTriggerValue: import("./bridge.js").Trigger}} mount */
export default function ({ data, setTriggerValue }) {
  const name = `cutline ${new URL(".", location.href).pathname}`;
  /** @type {string[]} */
  let earlier = [];
  let [browser, kept, mark] = ["", "", ""];
  try {
    earlier = JSON.parse(sessionStorage.getItem(name) ?? "[]");
    earlier = earlier.filter((token) => token !== data.token);
    // Several, since a quick second refresh can come before the server has heard this answer.
    sessionStorage.setItem(name, JSON.stringify([data.token, ...earlier].slice(0, 8)));
    // Says who may revoke a link, on a host that strips our cookie.
    browser = localStorage.cutlineCreator ??= [...crypto.getRandomValues(new Uint32Array(8))].join("-");
    [kept, mark] = [sessionStorage, localStorage].map((storage) => storage.getItem(`${name} ${data.person}`) ?? "");
  } catch {
    // Storage is blocked: everything works but the refresh.
  }
  // Followed or typed, as against refreshed, gone back to or reconnected.
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const page = /** @type {{cutlineFirstToken?: string}} */ (window);
  if (!page.cutlineFirstToken) {
    page.cutlineFirstToken = data.token;
    ignoreStrayClicks();
    keepFocusAfterMenus();
    runOnReconnecting(() => setTriggerValue("reconnected", true));
    // Plotly takes a while to load, so it starts now. If that fails, the first chart will say so.
    import(new URL("assets/figure.js", location.href).href).catch(() => {});
  }
  setTriggerValue("answer", {
    earlier,
    browser,
    kept, // these two are recovery.js's
    mark,
    arrived: load?.type === "navigate" && page.cutlineFirstToken === data.token,
  });
}

// Streamlit would wait for the next click, and lose it if the server had begun a new session.
/** @param {() => void} run */
function runOnReconnecting(run) {
  /** @type {HTMLElement} */
  const app = document.querySelector("[data-test-connection-state]");
  new MutationObserver(() => app.dataset.testConnectionState === "CONNECTED" && run()).observe(app, {
    attributeFilter: ["data-test-connection-state"],
  });
}

// Streamlit drops the focus when a menu closes, so that Tab would start again from the page's top.
function keepFocusAfterMenus() {
  /** @param {KeyboardEvent} event */
  const keep = ({ key, target }) => {
    if (!["Enter", " "].includes(key) || !(/** @type {Element} */ (target).closest("[role=menu]"))) return;
    const button = document.querySelector(".stMenuButton [aria-expanded=true]");
    // Its row, since the button itself may go with what was chosen.
    const row = /** @type {HTMLElement?} */ (button?.closest(".stHorizontalBlock"));
    if (!row) return;
    row.tabIndex = -1;
    setTimeout(() => row.focus());
  };
  document.addEventListener("keydown", keep, { capture: true });
}

const DOUBLE_CLICK = 400; // milliseconds
const STILL = 5; // pixels

// A quick answer to the first half of a double click can slide another button under the pointer.
function ignoreStrayClicks() {
  let last = { key: "", time: -DOUBLE_CLICK, x: 0, y: 0 };
  /** @param {MouseEvent} event */
  const check = (event) => {
    const button = /** @type {Element} */ (event.target).closest("button");
    if (!button || !event.detail) return; // a key press has no detail
    const key = button.closest("[class*=st-key-]")?.className.match(/st-key-\S+/)?.[0] ?? "";
    const { timeStamp: time, clientX: x, clientY: y } = event;
    const soon = event.detail > 1 || time - last.time < DOUBLE_CLICK;
    if (soon && Math.hypot(x - last.x, y - last.y) < STILL && key !== last.key) {
      event.stopPropagation();
      event.preventDefault();
    } else {
      last = { key, time, x, y };
    }
  };
  document.addEventListener("click", check, { capture: true });
}
