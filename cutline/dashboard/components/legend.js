// Each group's colour, name and size.
import { element } from "./bridge.js";
import { colourOf } from "./points.js";

/** @import { Grouping } from "./live.js" */
/** @import { Colours } from "./points.js" */

const MOST = 30;
const LINES = 3;

/** @param {Grouping} grouping @param {number} label */
export const nameOf = ({ names, noiseName }, label) =>
  label ? (names?.[label - 1] ?? String(label)) : (noiseName ?? "Noise");

/** @param {HTMLElement} list @param {Colours} colours @param {Grouping} grouping */
export function drawLegend(list, colours, grouping) {
  const { sizes, shares, noise } = grouping;
  /** @param {number} label @param {number} size */
  const entry = (label, size) => {
    const [item, name] = [element("li"), nameOf(grouping, label)];
    element("i", {}, item).style.background = colourOf(colours, grouping, label);
    element("b", { textContent: name, title: name }, item);
    const figures = element("span", { textContent: size.toLocaleString("en") }, item);
    if (shares && label) {
      figures.append(` · ${Math.round(100 * shares[label - 1])}%`);
      figures.title = "Rows, and share by weight";
    }
    return item;
  };
  const items = Array.from(sizes)
    .slice(0, MOST)
    .map((size, i) => entry(i + 1, size));
  if (sizes.length > MOST) items.push(element("li", { textContent: `and ${sizes.length - MOST} more` }));
  if (noise) items.push(entry(0, noise));
  list.tabIndex = 0; // it scrolls when long
  list.replaceChildren(...items);
  // Names are cut short only if they don't fit whole. Of many clusters, the numbers alone fit.
  list.classList.remove("cl-crowded");
  list.style.setProperty("--count", String(Math.ceil(items.length / LINES)));
  if (list.scrollHeight <= list.clientHeight) return;
  list.classList.add("cl-crowded");
  if (items.length <= 3 * LINES) return;
  for (const name of list.querySelectorAll("b")) name.textContent = name.title.replace(/^(\d+) · .*/s, "$1");
}
