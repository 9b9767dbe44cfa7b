// Paints a tree on a canvas. Branches too narrow to show their leaves fold into counted wedges.
import { fitted } from "./heat.js";
import { colourOf as colourOfLabel } from "./points.js";

/** @import { Theme } from "./figure.js" */
/** @import { HeatMap } from "./heat.js" */
/** @import { Colours } from "./points.js" */
/** @import { Cut, Tree } from "./tree.js" */
/** @import { Viewport } from "./viewport.js" */
/** @typedef {Colours & {tree: Tree, cut: Cut, view: Viewport, heat: HeatMap, leafNames: string[], theme: Theme}} Scene */
/** @typedef {{node: number, from: number, to: number}} End A leaf or a folded branch, and its pixels. */

const LEAF_ROOM = 3; // pixels a leaf needs before the whole tree is drawn unfolded
const FOLD_WIDTH = 30;
const NAME_ROOM = 8;
export const BAR = 22; // under the leaves come the clusters' bars, the heat map, then names
const NAMES = 84;
/** @param {HeatMap} heat */
export const footHeight = (heat) => BAR + heat.height + NAMES;

/** @param {number} top */
function roundTicks(top) {
  const power = 10 ** Math.floor(Math.log10(top / 3));
  const step = power * ([1, 2, 5].find((factor) => top / (power * factor) <= 7) ?? 10);
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => i * step);
}

export const shortNumber = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const tickNumber = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/**
 * Returns the leaves and folded branches in view. `view` maps places and heights to pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function paint(canvas, scene) {
  const { tree, cut, view, heat, theme } = scene;
  const pen = canvas.getContext("2d");
  const { left, right, bottom } = view.box;
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${theme.font}`;
  pen.textBaseline = "middle";
  pen.textAlign = "right";
  for (const tick of roundTicks(view.top)) {
    pen.fillStyle = theme.grid;
    pen.fillRect(left, Math.round(view.y(tick)), right - left, 1);
    pen.fillStyle = theme.text;
    pen.fillText(tickNumber(tick), left - 6, view.y(tick));
  }
  heat.paint(pen, view, bottom + BAR, theme);
  pen.rect(left, 0, right - left, bottom + footHeight(heat));
  pen.clip();

  /** @param {number} node */
  const colourOf = (node) => colourOfLabel(scene, cut, cut.labelOf[node]);
  /** @type {Map<string, {lines: Path2D, wedges: Path2D}>} */
  const paths = new Map();
  /** @param {number} node */
  const pathOf = (node) => {
    const colour = colourOf(node);
    if (!paths.has(colour)) paths.set(colour, { lines: new Path2D(), wedges: new Path2D() });
    return paths.get(colour);
  };

  const perLeaf = view.x(1) - view.x(0);
  const ends = [];
  for (const waiting = [tree.root]; waiting.length; ) {
    const node = waiting.pop();
    const [from, to] = [view.x(tree.start[node]), view.x(tree.start[node] + tree.span[node])];
    if (to < left || from > right) continue;
    const [x, y] = [view.x(tree.middle[node]), view.y(tree.height(node))];
    // A branch above the cut is never folded: it holds more than one cluster.
    const folds = perLeaf < LEAF_ROOM && to - from < FOLD_WIDTH && cut.labelOf[node];
    if (node < tree.leaves || folds) {
      ends.push({ node, from, to });
      if (node < tree.leaves) continue;
      const { wedges } = pathOf(node);
      wedges.moveTo(x, y);
      wedges.lineTo(to - 0.5, bottom);
      wedges.lineTo(from + 0.5, bottom);
      wedges.closePath();
      continue;
    }
    for (const child of [tree.right[node], tree.left[node]]) {
      const childX = view.x(tree.middle[child]);
      pathOf(node).lines.moveTo(x, y);
      pathOf(node).lines.lineTo(childX, y);
      pathOf(child).lines.moveTo(childX, y);
      pathOf(child).lines.lineTo(childX, view.y(tree.height(child)));
      waiting.push(child);
    }
  }
  pen.lineWidth = 1.4;
  pen.lineCap = "square";
  pen.lineJoin = "bevel";
  for (const [colour, { lines, wedges }] of paths) {
    pen.strokeStyle = colour;
    pen.fillStyle = `${colour}55`;
    pen.stroke(lines);
    pen.fill(wedges);
    pen.stroke(wedges);
  }

  paintClusterBars(pen, scene, colourOf);
  paintNames(pen, scene, ends);
  return ends;
}

/** @param {CanvasRenderingContext2D} pen @param {Scene} scene @param {(node: number) => string} colourOf */
function paintClusterBars(pen, { tree, cut, view, theme }, colourOf) {
  const { left, right, bottom } = view.box;
  pen.textAlign = "center";
  pen.font = `600 11px ${theme.font}`;
  cut.tops.forEach((top, i) => {
    const from = Math.max(left, view.x(tree.start[top]));
    const to = Math.min(right, view.x(tree.start[top] + tree.span[top]));
    if (to <= from) return;
    pen.fillStyle = colourOf(top);
    pen.fillRect(from, bottom + 3, Math.max(1, to - from - 1), 3);
    pen.globalAlpha = 0.25;
    pen.fillRect(from, bottom + 6, Math.max(1, to - from - 1), 13);
    pen.globalAlpha = 1;
    pen.fillStyle = theme.text;
    if (to - from > 8 * String(i + 1).length + 2) pen.fillText(String(i + 1), (from + to) / 2, bottom + 13);
  });
}

/** @param {CanvasRenderingContext2D} pen @param {Scene} scene @param {End[]} ends */
function paintNames(pen, { tree, view, heat, leafNames, theme }, ends) {
  const [top, perLeaf] = [view.box.bottom + BAR + heat.height + 4, view.x(1) - view.x(0)];
  pen.font = `${perLeaf >= NAME_ROOM && perLeaf < 11 ? Math.floor(perLeaf) + 1 : 11}px ${theme.font}`;
  pen.textAlign = "right";
  pen.fillStyle = theme.text;
  pen.rotate(-Math.PI / 2);
  for (const { node, from, to } of ends) {
    const named = tree.rows[node] === 1;
    if (to - from < (named ? NAME_ROOM : 11)) continue;
    const words = named ? leafNames[node] : `${tree.rows[node].toLocaleString("en")} rows`;
    pen.fillText(fitted(pen, words, NAMES - 4), -top, (from + to) / 2);
  }
}
