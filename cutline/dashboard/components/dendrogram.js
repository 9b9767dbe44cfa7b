// The tree with its cut line and heat map. A drag recolours everything here; only its release
// reaches the server.
import { BAR, inOrder, letters, NAMES, paint } from "./branches.js";
import { component, element } from "./bridge.js";
import { CutLine } from "./cut.js";
import { Figure, themeOf } from "./figure.js";
import { HeatMap } from "./heat.js";
import { nameOf } from "./legend.js";
import { grouping } from "./live.js";
import { Tooltip } from "./tooltip.js";
import { Tree } from "./tree.js";
import { Viewport } from "./viewport.js";

/** @import { End, Margins } from "./branches.js" */
/** @import { Plot } from "./figure.js" */
/** @import { Cells } from "./heat.js" */
/** @import { Colours } from "./points.js" */
/** @import { Merges } from "./tree.js" */
/**
 * @typedef {Merges & Colours & {
 *   treeKey: string, leafNames: string[], leafAt: Int32Array, rows: string, leafOfRow: Int32Array,
 *   cells: Cells, columnsKey: string, columns: Merges | null, margins: Margins | null, colourKey: string,
 *   k: number, cutHeight: number, groups: number, names: string[], picture: Plot | null, height: number,
 *   stale: boolean,
 * }} Data
 */

const LEFT = 108; // room for the line's grip, and for the columns' names or their tree
const TOP = 34;
const TALLEST_STRIP = 170;

export default component((root, send) => {
  root.classList.add("cl-dendrogram");
  root.style.setProperty("--left", `${LEFT}px`);
  const canvas = element("canvas", { role: "img", ariaLabel: "Dendrogram" }, root);
  const line = new CutLine(root, { label: "Cut height", noun: "cluster" }, regroup, () =>
    send({ k: line.cut.k, height: line.height }),
  );
  const columnLine = new CutLine(root, { label: "Cut the columns", noun: "group", upright: true }, draw, () =>
    send({ groups: columnLine.cut.k }),
  );
  const tools = element("div", { className: "cl-tools" }, root);
  const key = element("div", { className: "cl-key", tabIndex: 0, role: "group", ariaLabel: "Key" }, root);
  const tooltip = new Tooltip(root);
  /** @type {Data} */ let data;
  /** @type {HeatMap} */ let heat;
  /** @type {Viewport} */ let view;
  /** @type {Viewport} */ let down;
  /** @type {End[]} */ let ends;

  /** @param {number} width */
  function layOut(width) {
    const { margins, cells, height } = data;
    if (margins) {
      view.box = { left: LEFT, right: width - margins.labels - margins.key, top: TOP, bottom: TOP + margins.tree };
      const first = view.box.bottom + BAR + margins.band * cells.strips.length + 2;
      down.box = { left: first, right: height - margins.names, top: 4, bottom: LEFT - margins.band - 4 };
    } else {
      const count = cells.names.length;
      const first = height - NAMES - count * Math.max(2, Math.min(15, Math.floor(TALLEST_STRIP / count)));
      view.box = { left: LEFT, right: width - 6, top: TOP, bottom: first - BAR };
      down.box = { left: first, right: height - NAMES, top: 0, bottom: 0 };
    }
  }

  function draw() {
    const width = root.clientWidth;
    if (!view || !width) return;
    layOut(width);
    const size = [width, data.height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const cuts = { cut: line.cut, columnCut: down.tree && columnLine.cut };
    ends = paint(canvas, { ...data, ...cuts, view, down, heat, theme: themeOf(root) });
    line.place();
    if (down.tree) columnLine.place();
  }

  /** @param {string[]} [names] */
  function regroup(names) {
    const { labelOf, slots, sizes, shares } = line.cut;
    const labels = data.leafOfRow.map((leaf) => labelOf[leaf]);
    grouping.publish({ rows: data.rows, labels, slots, sizes, shares, noise: 0, names });
    draw();
  }

  /** @template {Event} E @param {(event: E) => void} move @returns {(event?: E) => void} */
  const moving = (move) => (event) => {
    if (!view) return;
    move(event);
    draw();
  };
  /** @param {number} x */
  const endAt = (x) => ends?.find(({ from, to }) => x >= from && x < to);
  /** @param {Viewport} side @param {number} pixel */
  const within = ({ box }, pixel) => pixel >= box.left && pixel < box.right;
  /** @param {number} y */
  function groupAt(y) {
    const tops = inOrder(down, columnLine.cut);
    const group = tops.findLastIndex((top) => down.tree.start[top] <= down.placeAt(y));
    return { name: letters(group), top: tops[group] };
  }
  /**
   * What a click zooms in on: the cluster or column group whose bar it is on, or else a folded branch.
   * @param {number} x
   * @param {number} y
   * @returns {[Viewport, number] | null}
   */
  function branchAt(x, y) {
    if (down.tree && x < LEFT && within(down, y)) return [down, groupAt(y).top];
    const node = endAt(x)?.node;
    const onBar = y > view.box.bottom && y < view.box.bottom + BAR;
    const branch = onBar ? line.cut.tops[line.cut.labelOf[node] - 1] : node;
    return within(view, x) && branch >= view.leaves ? [view, branch] : null;
  }

  /** @param {PointerEvent} event */
  function describe(event) {
    const { offsetX: x, offsetY: y } = event;
    if (!within(view, x) || y < view.box.bottom) return tooltip.hide();
    const place = Math.floor(view.placeAt(x));
    const leaf = data.leafAt[place];
    const lines = [
      ...(within(down, y) ? heat.describe(place, Math.floor(down.placeAt(y)), view.tree.rows[leaf] > 1) : []),
      ...(within(down, y) && down.tree && columnLine.cut.k > 1 ? [["Column group", groupAt(y).name]] : []),
      ["Cluster", nameOf(grouping.value, line.cut.labelOf[leaf])],
      ...data.cells.strips.map(({ title, levels, ofPlace }) => [title, levels[ofPlace[place]]]),
    ];
    tooltip.tell(data.leafNames[leaf], lines, event);
  }

  /** @param {string} textContent @param {string} ariaLabel @param {() => void} move */
  const tool = (textContent, ariaLabel, move) =>
    element("button", { textContent, ariaLabel, title: ariaLabel, onclick: moving(move) }, tools);
  /** @param {number} factor */
  const zoom = (factor) => () => {
    for (const side of data.margins ? [view, down] : [view]) side.zoom(factor);
  };
  tool("+", "Zoom in", zoom(2));
  tool("−", "Zoom out", zoom(0.5));
  tool("‹", "Move left", () => view.pan((view.from - view.to) / 2));
  tool("›", "Move right", () => view.pan((view.to - view.from) / 2));
  const ofColumns = [
    tool("↑", "Move up", () => down.pan((down.from - down.to) / 2)),
    tool("↓", "Move down", () => down.pan((down.to - down.from) / 2)),
  ];
  tool("Whole tree", "Show the whole tree", () => {
    for (const side of [view, down]) side.show(0, side.leaves);
  });

  /** The canvas can't give an SVG, so both formats come from the server's still picture. @param {string} format */
  async function save(format) {
    const unseen = element("div", {}, root);
    unseen.style.cssText = "position: fixed; top: 0; left: 0; width: 1100px; visibility: hidden";
    const figure = new Figure(unseen);
    figure.draw(data.picture.data, data.picture.layout);
    await figure.drawing;
    figure.save(format);
    figure.destroy();
    unseen.remove();
  }
  const savers = ["PNG", "SVG"].map((format) =>
    tool(format, `Download as ${format}`, () => save(format.toLowerCase())),
  );

  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    const { offsetX: x, offsetY: y, deltaY } = event;
    // Beside the cells, only the side under the pointer zooms.
    moving(() => {
      if (within(view, x)) view.zoom(Math.exp(-deltaY / 200), view.placeAt(x));
      if (within(down, y) && data.margins) down.zoom(Math.exp(-deltaY / 200), down.placeAt(y));
    })();
  };
  /** @type {{x: number, y: number, place: number, column: number, panned: boolean}} */
  let pressed;
  canvas.onpointerdown = ({ pointerId, offsetX: x, offsetY: y }) => {
    if (!view) return;
    canvas.setPointerCapture(pointerId);
    pressed = { x, y, place: view.placeAt(x), column: down.placeAt(y), panned: false };
  };
  canvas.onpointermove = (event) => {
    const { offsetX: x, offsetY: y, pointerId } = event;
    if (!view) return;
    canvas.style.cursor = branchAt(x, y) ? "zoom-in" : view.zoomed || down.zoomed ? "grab" : "";
    if (!canvas.hasPointerCapture(pointerId)) return describe(event);
    pressed.panned ||= Math.hypot(x - pressed.x, y - pressed.y) > 4;
    if (!pressed.panned) return;
    tooltip.hide();
    view.pan(pressed.place - view.placeAt(x));
    down.pan(pressed.column - down.placeAt(y));
    draw();
  };
  canvas.onpointerleave = () => tooltip.hide();
  canvas.onclick = moving(({ offsetX, offsetY }) => {
    const [side, node] = branchAt(offsetX, offsetY) ?? [];
    if (side && !pressed?.panned) side.showBranch(node);
  });

  const observer = new ResizeObserver(draw);
  observer.observe(root);
  return {
    /** @param {Data} next */
    update(next) {
      const [another, otherColumns] = [next.treeKey !== data?.treeKey, next.columnsKey !== data?.columnsKey];
      if (next.cells.key !== data?.cells.key) {
        heat = new HeatMap(next.cells);
        key.innerHTML = next.colourKey; // the core has escaped its text
      }
      data = next;
      root.style.height = `${data.height}px`;
      if (another) line.view = view = new Viewport(new Tree(data));
      if (otherColumns) {
        columnLine.view = down = new Viewport(data.columns && new Tree(data.columns), data.cells.names.length);
      }
      columnLine.handle.hidden = !down.tree;
      for (const part of [key, ...ofColumns]) part.hidden = !data.margins;
      for (const saver of savers) saver.hidden = !data.picture;
      if (down.tree && (otherColumns || !(columnLine.held || data.stale))) {
        columnLine.set(data.groups, down.tree.heightFor(data.groups));
      }
      if (!another && (line.held || data.stale)) return draw();
      line.set(data.k, data.cutHeight);
      regroup(data.names);
    },
    destroy: () => observer.disconnect(),
  };
});
