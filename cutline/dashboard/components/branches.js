// Paints a tree on a canvas, with its heat map and any tree of the columns.
// Branches too narrow to show their leaves fold into counted wedges.
import { fitted, fontFor, NAME_ROOM } from "./heat.js";
import { colourOf as colourOfLabel } from "./points.js";

/** @import { Theme } from "./figure.js" */
/** @import { HeatMap } from "./heat.js" */
/** @import { Colours } from "./points.js" */
/** @import { Cut } from "./tree.js" */
/** @import { Viewport } from "./viewport.js" */
/** @typedef {{left: number, tree: number, labels: number, key: number, names: number, band: number}} Margins */
/**
 * @typedef {Colours & {
 *   view: Viewport, cut: Cut, down: Viewport, columnCut?: Cut, heat: HeatMap, margins: Margins | null,
 *   leafNames: string[], theme: Theme,
 * }} Scene Without `margins`, the heat map is only a strip under the tree.
 */
/** @typedef {{node: number, from: number, to: number}} End A leaf or a folded branch, and its pixels. */

const LEAF_ROOM = 3; // pixels a leaf needs before the whole tree is drawn unfolded
const FOLD_WIDTH = 30;
export const BAR = 22; // under the leaves come the clusters' bars, any strips, the cells, then names
export const NAMES = 84;

/** @param {number} top @param {number} most */
function roundTicks(top, most) {
  const power = 10 ** Math.floor(Math.log10(top / 3));
  const step = power * ([1, 2, 5].find((factor) => top / (power * factor) <= most) ?? 10);
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => i * step);
}

export const shortNumber = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const tickNumber = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/** As the core names column groups. @param {number} group @returns {string} */
export const letters = (group) =>
  (group >= 26 ? letters(Math.floor(group / 26) - 1) : "") + String.fromCharCode(65 + (group % 26));

/** The groups' top nodes from first place to last. @param {Viewport} view @param {Cut} cut */
export const inOrder = ({ tree }, cut) => cut.tops.toSorted((a, b) => tree.start[a] - tree.start[b]);

/**
 * Returns the leaves and folded branches in view. `view` maps the rows' places and heights to
 * pixels, and `down` those of the columns.
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function paint(canvas, scene) {
  const { cut, view, down, heat, margins, theme } = scene;
  const pen = canvas.getContext("2d");
  const { left, right } = view.box;
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${theme.font}`;
  pen.textBaseline = "middle";
  pen.textAlign = "right";
  for (const tick of roundTicks(view.top, margins ? 4.9 : 7)) {
    pen.fillStyle = theme.grid;
    pen.fillRect(left, Math.round(view.y(tick)), right - left, 1);
    pen.fillStyle = theme.text;
    pen.fillText(tickNumber(tick), left - 6, view.y(tick));
  }
  heat.paint(pen, view, down);
  if (margins) paintSides(pen, scene);
  else heat.paintLabels(pen, down, left - 6, left - 8, theme);

  pen.beginPath();
  pen.rect(left, 0, right - left, canvas.height);
  pen.clip();
  /** @param {number} node */
  const colourOf = (node) => colourOfLabel(scene, cut, cut.labelOf[node]);
  pen.lineWidth = 1.4;
  const ends = paintBranches(pen, view, cut, colourOf);
  paintClusterBars(pen, scene, colourOf);
  paintNames(pen, scene, ends);
  return ends;
}

/** What only a two-way heat map has. @param {CanvasRenderingContext2D} pen @param {Scene} scene */
function paintSides(pen, scene) {
  const { view, cut, down, columnCut, heat, margins, theme } = scene;
  const { right, bottom } = view.box;
  heat.paintStrips(pen, view, bottom + BAR, margins.band);
  paintGaps(pen, view, cut, bottom + BAR, down.box.right, theme);
  pen.fillStyle = theme.text;
  pen.textAlign = "left";
  pen.font = `600 11px ${theme.font}`;
  ["Cluster", ...heat.cells.strips.map(({ title }) => title)].forEach((title, i) => {
    pen.fillText(fitted(pen, title, margins.labels - 5), right + 5, bottom + BAR + (i - 0.6) * margins.band);
  });
  // Every few names tell much of columns in the file's order, and nothing of a tree's.
  if (!columnCut || down.x(1) - down.x(0) >= NAME_ROOM)
    heat.paintLabels(pen, down, right + 5, margins.labels - 5, theme);
  else {
    pen.save();
    pen.font = `11px ${theme.font}`;
    pen.textAlign = "center";
    pen.rotate(-Math.PI / 2);
    const count = Math.round(down.to - down.from).toLocaleString("en");
    pen.fillText(`${count} columns. Zoom in for their names.`, -(down.box.left + down.box.right) / 2, right + 14);
    pen.restore();
  }
  if (!columnCut) return;

  pen.save();
  pen.transform(0, 1, 1, 0, 0, 0);
  pen.beginPath();
  pen.rect(down.box.left, 0, down.box.right - down.box.left, right);
  pen.clip();
  pen.lineWidth = 1;
  paintBranches(pen, down, columnCut, () => scene.grey);
  paintGaps(pen, down, columnCut, view.box.left, right, theme);
  pen.restore();
  pen.font = `600 10px ${theme.font}`;
  pen.textAlign = "center";
  inOrder(down, columnCut).forEach((top, group) => {
    const [[from, to], x] = [extent(down, top), down.box.bottom + 2];
    if (to <= from || columnCut.k === 1) return;
    pen.fillStyle = `${scene.grey}55`;
    pen.fillRect(x, from + 0.5, margins.band, Math.max(1, to - from - 1));
    pen.fillStyle = theme.text;
    if (to - from >= NAME_ROOM) pen.fillText(letters(group), x + margins.band / 2, (from + to) / 2);
  });
}

/** A branch's first and last pixel, as far as it is in view. @param {Viewport} view @param {number} node */
function extent(view, node) {
  const { tree, box } = view;
  return [
    Math.max(box.left, view.x(tree.start[node])),
    Math.min(box.right, view.x(tree.start[node] + tree.span[node])),
  ];
}

/**
 * Between the groups, unless there are so many that the gaps would hide the cells.
 * @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Cut} cut
 * @param {number} from @param {number} to @param {Theme} theme
 */
function paintGaps(pen, view, cut, from, to, theme) {
  const { left, right } = view.box;
  const gaps = cut.tops.map((top) => view.x(view.tree.start[top])).filter((x) => x > left && x < right);
  pen.fillStyle = theme.background;
  if (12 * gaps.length < right - left) for (const x of gaps) pen.fillRect(Math.round(x) - 1, from, 2, to - from);
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Cut} cut @param {(node: number) => string} colourOf */
function paintBranches(pen, view, cut, colourOf) {
  const { tree } = view;
  const { left, right, bottom } = view.box;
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
  pen.lineCap = "square";
  pen.lineJoin = "bevel";
  for (const [colour, { lines, wedges }] of paths) {
    pen.strokeStyle = colour;
    pen.fillStyle = `${colour}55`;
    pen.stroke(lines);
    pen.fill(wedges);
    pen.stroke(wedges);
  }
  return ends;
}

/** @param {CanvasRenderingContext2D} pen @param {Scene} scene @param {(node: number) => string} colourOf */
function paintClusterBars(pen, { cut, view, theme }, colourOf) {
  const { bottom } = view.box;
  pen.textAlign = "center";
  pen.font = `600 11px ${theme.font}`;
  cut.tops.forEach((top, i) => {
    const [from, to] = extent(view, top);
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
function paintNames(pen, { view, down, margins, leafNames, theme }, ends) {
  pen.font = fontFor(view.x(1) - view.x(0), theme);
  pen.textAlign = "right";
  pen.fillStyle = theme.text;
  pen.rotate(-Math.PI / 2);
  for (const { node, from, to } of ends) {
    const rows = view.tree.rows[node];
    if (to - from < (rows === 1 ? NAME_ROOM : 11)) continue;
    const words = rows === 1 ? leafNames[node] : `${rows.toLocaleString("en")} rows`;
    pen.fillText(fitted(pen, words, (margins?.names ?? NAMES) - 4), -down.box.right - 4, (from + to) / 2);
  }
}
