// Swaps tokens with the server: the tab keeps the new one, and hands back those it had. They live
// in sessionStorage, which survives a refresh and is in no address. Sent inline, to save a request.

export default function ({ data, setTriggerValue }) {
  const name = `cutline ${new URL(".", location.href).pathname}`;
  let earlier = [];
  try {
    earlier = JSON.parse(sessionStorage.getItem(name) ?? "[]").filter((token) => token !== data.token);
    // Several, since a quick second refresh can come before the server has heard this answer.
    sessionStorage.setItem(name, JSON.stringify([data.token, ...earlier].slice(0, 8)));
  } catch {
    // Storage is blocked: everything works but the refresh.
  }
  // Followed or typed, as against refreshed, gone back to or reconnected.
  const visited = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (!window.cutlineFirstToken) {
    window.cutlineFirstToken = data.token;
    runOnReconnecting(() => setTriggerValue("reconnected", true));
    // Plotly takes a while to load, so it starts now. If that fails, the first chart will say so.
    import(new URL("assets/figure.js", location.href)).catch(() => {});
  }
  setTriggerValue("answer", { earlier, arrived: visited && window.cutlineFirstToken === data.token });
}

// Streamlit would wait for the next click, and lose it if the server had begun a new session.
function runOnReconnecting(run) {
  const app = document.querySelector("[data-test-connection-state]");
  new MutationObserver(() => app.dataset.testConnectionState === "CONNECTED" && run())
    .observe(app, { attributeFilter: ["data-test-connection-state"] });
}
