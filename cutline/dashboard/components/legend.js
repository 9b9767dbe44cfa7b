// Each group's colour, name and size, on one line.
import { element } from "./bridge.js";

const MOST = 30;

export function drawLegend(list, { palette, grey }, { slots, sizes, noise, names, noiseName }) {
  const entry = (colour, name, size) => {
    const item = element("li");
    element("i", {}, item).style.background = colour;
    element("b", { textContent: name, title: name }, item);
    element("span", { textContent: size.toLocaleString("en") }, item);
    return item;
  };
  const items = Array.from(sizes).slice(0, MOST).map((size, i) =>
    entry(palette[slots[i] % palette.length], names?.[i] ?? String(i + 1), size));
  if (sizes.length > MOST) items.push(element("li", { textContent: `and ${sizes.length - MOST} more` }));
  if (noise) items.push(entry(grey, noiseName ?? "Noise", noise));
  list.tabIndex = 0; // it scrolls when long
  list.replaceChildren(...items);
}
