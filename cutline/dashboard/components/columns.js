// The Features page's table: one line a column, with its role and a sketch of its distribution.
// A survey's question is one line that opens.
import { component, element, styleSheet } from "./bridge.js";

await styleSheet("./columns.css");

/** @typedef {{title: string, names: string[], size: string, base: string, choosable: boolean}} Question */
/** @typedef {{name: string, text: string, role: string, reason: string, treatment: string, counts: number[]}} Column */
/** @typedef {(names: string[], role: string) => void} Edit */

/** @param {number[]} counts */
function sketch(counts) {
  const most = Math.max(1, ...counts);
  const step = Math.min(16, 80 / counts.length);
  const bars = counts.map((n, i) => {
    const height = n && Math.max(1, (24 * n) / most);
    return `M${i * step} 24h${step * 0.82}v${-height}h${-step * 0.82}z`;
  });
  return `<svg viewBox="0 0 80 24" aria-hidden="true"><path d="${bars.join("")}"/></svg>`;
}

/**
 * @param {string} name what the controls are labelled with
 * @param {Record<string, string>} roles
 * @param {(role: string) => void} edit
 * @param {() => void} open
 */
function line(name, roles, edit, open) {
  const row = element("tr");
  const [tickCell, nameCell, bars, roleCell, why] = /** @type {const} */ (["td", "th", "td", "td", "td"]).map((tag) =>
    element(tag, {}, row),
  );
  const tick = element("input", { type: "checkbox", ariaLabel: `Cluster on ${name}` }, tickCell);
  const [button, under] = [element("button", {}, nameCell), element("small", {}, nameCell)];
  const role = element("select", { ariaLabel: `Role of ${name}` }, roleCell);
  for (const [value, textContent] of Object.entries(roles)) element("option", { value, textContent }, role);
  const [reason, treatment] = [element("div", {}, why), element("small", {}, why)];
  tick.onchange = () => edit(tick.checked ? "cluster" : "describe");
  role.onchange = () => edit(role.value);
  button.onclick = bars.onclick = open;
  let drawn = "";
  /** @type {(column: Column, focused: boolean) => void} */
  const show = (column, focused) => {
    row.dataset.role = role.value = column.role;
    tick.checked = column.role === "cluster";
    row.ariaCurrent = focused ? "true" : null;
    button.textContent = button.title = column.text || column.name;
    under.textContent = column.text && column.text !== column.name ? column.name : "";
    reason.textContent = column.reason;
    treatment.textContent = treatment.title = column.treatment;
    if (drawn !== String(column.counts)) bars.innerHTML = sketch(column.counts);
    drawn = String(column.counts);
  };
  return { row, button, tick, reason, show };
}

/**
 * A question as if it were one column: its items' leading role, and their answers pooled.
 * @param {Question} question
 * @param {Column[]} items
 * @returns {Column}
 */
function pooled({ title, size, base }, items) {
  const first = items.find(({ role }) => role === "cluster") ?? items.find(({ role }) => role !== "ignore") ?? items[0];
  const alike = items.filter(({ counts }) => counts.length === first.counts.length);
  const counts = first.counts.map((_, at) => alike.reduce((sum, item) => sum + item.counts[at], 0));
  return { ...first, name: size, text: title, treatment: base, counts };
}

export default component((root, send) => {
  const box = element("div", { className: "cl-columns" }, root);
  const table = element("table", { ariaLabel: "Columns" }, box);
  const head = element("tr", {}, element("thead", {}, table));
  const all = element(
    "input",
    { type: "checkbox", ariaLabel: "Cluster on all that are listed" },
    element("th", {}, head),
  );
  for (const textContent of ["Column", "Distribution", "Role", "Why, and how it is used"])
    element("th", { textContent }, head);
  const body = element("tbody", {}, table);
  /** @type {Map<string, ReturnType<typeof line>>} by a column's name, or by a question's key */
  let lines = new Map();
  /** @type {{columns: Column[], questions: Question[], roles: Record<string, string>, focused: string}} */
  let shown;
  let listed = "";
  const opened = new Set();

  // Quick clicks can reach the server as one event, so each carries all that it hasn't answered.
  /** @type {{names: string[], role: string}[]} */
  let unanswered = [];
  /** @type {Edit} */
  const edit = (names, role) => {
    const chosen = new Set(names);
    shown.columns = shown.columns.map((column) => (chosen.has(column.name) ? { ...column, role } : column));
    draw();
    unanswered.push({ names, role });
    send({ edits: unanswered });
  };
  all.onchange = () => {
    const columns = shown.columns.filter(({ role }) => all.checked || role === "cluster");
    edit(
      columns.map(({ name }) => name),
      all.checked ? "cluster" : "describe",
    );
  };

  /** @type {(column: Column, inside: boolean) => [string, ReturnType<typeof line>]} */
  function columnLine(column, inside) {
    const { name } = column;
    const focus = () => send({ edits: unanswered, focus: name });
    const own = lines.get(name) ?? line(name, shown.roles, (role) => edit([name], role), focus);
    own.row.className = inside ? "cl-item" : "";
    own.show(column, name === shown.focused);
    return [name, own];
  }

  /** @type {(question: Question, items: Column[]) => [string, ReturnType<typeof line>]} */
  function questionLine(question, items) {
    const { title, names } = question;
    const key = JSON.stringify([title, names]);
    const { cluster, describe, ignore } = shown.roles;
    const toggle = () => {
      if (!opened.delete(question.names[0])) opened.add(question.names[0]);
      draw();
    };
    const own = lines.get(key) ?? line(title, { cluster, describe, ignore }, (role) => edit(names, role), toggle);
    own.show(pooled(question, items), false);
    own.row.className = "cl-question";
    own.button.ariaExpanded = String(opened.has(names[0]));
    const clustered = items.filter(({ role }) => role === "cluster").length;
    own.tick.indeterminate = clustered > 0 && items.some(({ role }) => role === "describe");
    if (question.choosable && (!clustered || clustered < shown.columns.filter((c) => c.role === "cluster").length)) {
      own.reason.replaceChildren();
      const label = { textContent: "Cluster on this instead", ariaLabel: `Cluster on this instead: ${title}` };
      element("button", label, own.reason).onclick = () => send({ edits: unanswered, question: names[0] });
    }
    return [key, own];
  }

  function draw() {
    const byName = new Map(shown.columns.map((column) => [column.name, column]));
    const asked = new Set(shown.questions.flatMap(({ names }) => names));
    const starting = new Map(shown.questions.map((question) => [question.names[0], question]));
    const drawn = shown.columns.flatMap((column) => {
      const question = starting.get(column.name);
      if (!question) return asked.has(column.name) ? [] : [columnLine(column, false)];
      const items = question.names.map((name) => byName.get(name)).filter((item) => item !== undefined);
      const inside = opened.has(column.name) ? items : [];
      return [questionLine(question, items), ...inside.map((item) => columnLine(item, true))];
    });
    const rows = drawn.map(([, { row }]) => row);
    const kept = new Set(rows);
    for (const { row } of lines.values()) if (!kept.has(row)) row.remove();
    // Only rows that are out of place move, so the one that was clicked keeps the focus.
    for (const [at, row] of rows.entries()) if (body.rows[at] !== row) body.insertBefore(row, body.rows[at] ?? null);
    lines = new Map(drawn);
    const clustered = shown.columns.filter(({ role }) => role === "cluster").length;
    all.checked = clustered > 0 && clustered === shown.columns.length;
    all.indeterminate = clustered > 0 && !all.checked;
  }

  return {
    /** @param {typeof shown & {stale: boolean}} data */
    update(data) {
      if (data.stale) return;
      unanswered = [];
      shown = { ...data };
      draw();
      const names = JSON.stringify(data.columns.map(({ name }) => name));
      if (names !== listed) {
        box.scrollTop = 0;
        // The list starts with what is clustered on in sight, once the style sheet has made it scroll.
        const chosen = /** @type {HTMLElement?} */ (body.querySelector('[data-role="cluster"]'));
        const sized = new ResizeObserver(() => {
          if (!chosen || box.scrollHeight <= box.clientHeight) return;
          const hidden = chosen.offsetTop + chosen.offsetHeight > box.clientHeight;
          if (hidden) box.scrollTop = chosen.offsetTop - box.clientHeight / 2;
          sized.disconnect();
        });
        if (chosen) sized.observe(box);
      }
      listed = names;
    },
  };
});
