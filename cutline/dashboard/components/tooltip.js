// A row's name, cluster and values beside the pointer. Built on demand, from text nodes only.
import { element } from "./bridge.js";
import { nameOf } from "./legend.js";

/** @import { Grouping } from "./live.js" */
/** @import { Column, Data } from "./scatter.js" */

const digits = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 5,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

/** @param {Column} column @param {number} row */
function cell({ values, levels }, row) {
  if (levels) return levels[values[row]] ?? "empty";
  return Number.isNaN(values[row]) ? "empty" : digits.format(values[row]);
}

export class Tooltip {
  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.parent = parent;
    this.node = element("div", { className: "cl-tooltip", hidden: true }, parent);
  }

  /** @param {Data} data @param {Grouping} grouping @param {number} row @param {PointerEvent} event */
  show({ rowNames, hover }, grouping, row, event) {
    const lines = [
      ["Cluster", nameOf(grouping, grouping.labels[row])],
      ...hover.map((column) => [column.name, cell(column, row)]),
    ];
    this.tell(rowNames[row], lines, event);
  }

  /** @param {string} title @param {string[][]} lines @param {PointerEvent} event */
  tell(title, lines, { clientX, clientY }) {
    const list = element("dl");
    for (const [name, value] of lines) {
      element("dt", { textContent: name }, list);
      element("dd", { textContent: value }, list);
    }
    this.node.replaceChildren(element("b", { textContent: title }), list);
    this.node.hidden = false;

    const box = this.parent.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const { offsetWidth: width, offsetHeight: height } = this.node;
    this.node.style.left = `${x + width + 14 > box.width ? Math.max(0, x - width - 14) : x + 14}px`;
    this.node.style.top = `${Math.max(0, Math.min(y + 10, box.height - height))}px`;
  }

  hide() {
    this.node.hidden = true;
  }
}
