// The Features page's table: one line a column, with its role and a sketch of its distribution.
import { component, element } from "./bridge.js";

element("link", { rel: "stylesheet", href: new URL("columns.css", import.meta.url).href }, document.head);

/** @typedef {{name: string, role: string, reason: string, treatment: string, counts: number[]}} Column */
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
 * @param {string} name
 * @param {Record<string, string>} roles
 * @param {Edit} edit
 * @param {(name: string) => void} focus
 */
function line(name, roles, edit, focus) {
  const row = element("tr");
  const [tickCell, nameCell, bars, roleCell, why] = /** @type {const} */ (["td", "th", "td", "td", "td"]).map((tag) =>
    element(tag, {}, row),
  );
  const tick = element("input", { type: "checkbox", ariaLabel: `Cluster on ${name}` }, tickCell);
  element("button", { textContent: name, title: name }, nameCell);
  const role = element("select", { ariaLabel: `Role of ${name}` }, roleCell);
  for (const [value, textContent] of Object.entries(roles)) element("option", { value, textContent }, role);
  const [reason, treatment] = [element("div", {}, why), element("small", {}, why)];
  tick.onchange = () => edit([name], tick.checked ? "cluster" : "describe");
  role.onchange = () => edit([name], role.value);
  nameCell.onclick = bars.onclick = () => focus(name);
  let drawn = "";
  /** @param {string} value */
  const showRole = (value) => {
    row.dataset.role = role.value = value;
    tick.checked = value === "cluster";
  };
  /** @type {(column: Column, focused: boolean) => void} */
  const show = (column, focused) => {
    showRole(column.role);
    row.ariaCurrent = focused ? "true" : null;
    reason.textContent = column.reason;
    treatment.textContent = treatment.title = column.treatment;
    if (drawn !== String(column.counts)) bars.innerHTML = sketch(column.counts);
    drawn = String(column.counts);
  };
  return { row, show, showRole };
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
  let lines = new Map();

  // Quick clicks can reach the server as one event, so each carries all that it hasn't answered.
  /** @type {{names: string[], role: string}[]} */
  let unanswered = [];
  /** @type {Edit} */
  const edit = (names, role) => {
    for (const name of names) lines.get(name).showRole(role);
    unanswered.push({ names, role });
    send({ edits: unanswered });
  };
  /** @param {string} name */
  const focus = (name) => send({ edits: unanswered, focus: name });
  all.onchange = () => {
    const names = [...lines].filter(([, { row }]) => all.checked || row.dataset.role === "cluster");
    edit(
      names.map(([name]) => name),
      all.checked ? "cluster" : "describe",
    );
  };

  return {
    /** @param {{columns: Column[], roles: Record<string, string>, focused: string, stale: boolean}} data */
    update({ columns, roles, focused, stale }) {
      if (stale) return;
      unanswered = [];
      const names = columns.map(({ name }) => name);
      if (JSON.stringify(names) !== JSON.stringify([...lines.keys()])) {
        lines = new Map(names.map((name) => [name, lines.get(name) ?? line(name, roles, edit, focus)]));
        body.replaceChildren(...[...lines.values()].map(({ row }) => row));
        box.scrollTop = 0;
      }
      for (const column of columns) lines.get(column.name).show(column, column.name === focused);
      const clustered = columns.filter(({ role }) => role === "cluster").length;
      all.checked = clustered > 0 && clustered === columns.length;
      all.indeterminate = clustered > 0 && !all.checked;
    },
  };
});
