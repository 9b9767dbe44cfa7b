// The tree with its cut line. A drag recolours everything here; only its release reaches the server.
import { BAR, footHeight, paint, shortNumber } from "./branches.js";
import { component, element } from "./bridge.js";
import { Figure, themeOf } from "./figure.js";
import { HeatMap } from "./heat.js";
import { grouping } from "./live.js";
import { HEADROOM, Tree } from "./tree.js";
import { Viewport } from "./viewport.js";

/** @import { End } from "./branches.js" */
/** @import { Plot } from "./figure.js" */
/** @import { Profile } from "./heat.js" */
/** @import { Colours } from "./points.js" */
/** @import { Cut, Merges } from "./tree.js" */
/**
 * @typedef {Merges & Colours & {
 *   treeKey: string, leafNames: string[], profiles: Profile[], rows: string, leafOfRow: Int32Array,
 *   k: number, cutHeight: number, names: string[], picture: Plot, height: number, stale: boolean,
 * }} Data
 */

const LEFT = 108; // room for the heat map's labels, and for the line's grip
/** @type {Record<string, number>} */
const KEY_STEPS = { ArrowUp: -1, ArrowRight: -1, ArrowDown: 1, ArrowLeft: 1, PageUp: -5, PageDown: 5 };

export default component((root, send) => {
  root.classList.add("cl-dendrogram");
  root.style.setProperty("--left", `${LEFT}px`);
  const canvas = element("canvas", { role: "img", ariaLabel: "Dendrogram" }, root);
  const handle = element("div", { className: "cl-cut", role: "slider", tabIndex: 0 }, root);
  Object.assign(handle, { ariaLabel: "Cut height", ariaOrientation: "vertical", ariaValueMin: 0 });
  const grip = element("span", {}, handle);
  const tools = element("div", { className: "cl-tools" }, root);
  /** @type {Data} */ let data;
  /** @type {Tree} */ let tree;
  /** @type {HeatMap} */ let heat;
  /** @type {Viewport} */ let view;
  /** @type {Cut} */ let cut;
  /** @type {End[]} */ let ends;
  let [height, held, unsent] = [0, false, false];

  function draw() {
    const width = root.clientWidth;
    if (!tree || !width) return;
    view.box = { left: LEFT, right: width - 6, top: 34, bottom: data.height - footHeight(heat) };
    if (canvas.width !== Math.round(width * devicePixelRatio)) {
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(data.height * devicePixelRatio);
    }
    ends = paint(canvas, { ...data, tree, cut, view, heat, theme: themeOf(root) });
    placeHandle();
  }

  function placeHandle() {
    const count = `${cut.k.toLocaleString("en")} cluster${cut.k === 1 ? "" : "s"}`;
    const above = height > view.top;
    handle.style.top = `${view.y(Math.min(height, view.top))}px`;
    handle.ariaValueNow = String(height);
    handle.ariaValueMax = String(Math.max(height, HEADROOM * tree.height(tree.root)));
    handle.ariaValueText = `${count}, at height ${shortNumber(height)}`;
    grip.textContent = `${above ? "↑" : "↕"} ${count}`;
  }

  /** @param {number} k @param {number} newHeight @param {string[]} [names] */
  function cutAt(k, newHeight, names) {
    height = newHeight;
    if (k === cut?.k && !names) return placeHandle();
    cut = tree.cut(k);
    const labels = data.leafOfRow.map((leaf) => cut.labelOf[leaf]);
    const { slots, sizes, shares } = cut;
    grouping.publish({ rows: data.rows, labels, slots, sizes, shares, noise: 0, names });
    draw();
  }

  function release() {
    held = false;
    if (unsent) send({ k: cut.k, height });
    unsent = false;
  }

  handle.onpointerdown = (down) => {
    if (down.button) return;
    held = true;
    handle.setPointerCapture(down.pointerId);
    const scale = view.dragScale();
    const offset = down.clientY - scale.y(cut.k, height);
    handle.onpointermove = ({ clientY }) => {
      if (!unsent && clientY === down.clientY) return;
      unsent = true;
      const under = scale.cutAt(clientY - offset);
      cutAt(under.k, under.height);
    };
  };
  handle.onlostpointercapture = () => {
    handle.onpointermove = null;
    release();
  };
  handle.onkeydown = (event) => {
    const most = tree.countAt(0);
    const wanted = { End: 1, Home: most }[event.key] ?? cut.k + KEY_STEPS[event.key];
    if (Number.isNaN(wanted)) return;
    event.preventDefault();
    held = unsent = true;
    const k = Math.max(1, Math.min(most, wanted));
    cutAt(k, tree.heightFor(k));
  };
  handle.onkeyup = handle.onblur = () => handle.onpointermove || release();

  /** @template {Event} E @param {(event: E) => void} move @returns {(event?: E) => void} */
  const moving = (move) => (event) => {
    if (!tree) return;
    move(event);
    draw();
  };
  /** @param {number} x */
  const endAt = (x) => ends?.find(({ from, to }) => x >= from && x < to);
  /**
   * What a click zooms in on: the cluster whose bar it is on, or else a folded branch.
   * @param {number} x
   * @param {number} y
   */
  function branchAt(x, y) {
    const node = endAt(x)?.node;
    const onBar = y > view?.box.bottom && y < view.box.bottom + BAR;
    const branch = onBar ? cut.tops[cut.labelOf[node] - 1] : node;
    return branch >= tree?.leaves ? branch : null;
  }
  /** @param {string} textContent @param {string} ariaLabel @param {() => void} move */
  const tool = (textContent, ariaLabel, move) =>
    element("button", { textContent, ariaLabel, title: ariaLabel, onclick: moving(move) }, tools);
  tool("+", "Zoom in", () => view.zoom(2));
  tool("−", "Zoom out", () => view.zoom(0.5));
  tool("‹", "Move left", () => view.pan((view.from - view.to) / 2));
  tool("›", "Move right", () => view.pan((view.to - view.from) / 2));
  tool("Whole tree", "Show the whole tree", () => view.show(0, tree.leaves));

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
  for (const format of ["PNG", "SVG"]) tool(format, `Download as ${format}`, () => save(format.toLowerCase()));

  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    moving(() => view.zoom(Math.exp(-event.deltaY / 200), view.placeAt(event.offsetX)))();
  };
  /** @type {{x: number, place: number, panned: boolean}} */
  let pressed;
  canvas.onpointerdown = ({ pointerId, offsetX }) => {
    canvas.setPointerCapture(pointerId);
    pressed = { x: offsetX, place: view.placeAt(offsetX), panned: false };
  };
  canvas.onpointermove = ({ offsetX, offsetY, pointerId }) => {
    canvas.style.cursor = branchAt(offsetX, offsetY) ? "zoom-in" : view?.zoomed ? "grab" : "";
    const leaf = endAt(offsetX)?.node;
    canvas.title = leaf < tree?.leaves && tree.rows[leaf] === 1 ? data.leafNames[leaf] : "";
    if (!canvas.hasPointerCapture(pointerId)) return;
    pressed.panned ||= Math.abs(offsetX - pressed.x) > 4;
    if (pressed.panned) moving(() => view.pan(pressed.place - view.placeAt(offsetX)))();
  };
  canvas.onclick = moving(({ offsetX, offsetY }) => {
    const node = branchAt(offsetX, offsetY);
    if (node && !pressed?.panned) view.show(tree.start[node], tree.start[node] + tree.span[node]);
  });

  const observer = new ResizeObserver(draw);
  observer.observe(root);
  return {
    /** @param {Data} next */
    update(next) {
      const another = next.treeKey !== data?.treeKey;
      data = next;
      root.style.height = `${data.height}px`;
      if (another) {
        tree = new Tree(data);
        view = new Viewport(tree);
        heat = new HeatMap(tree, data.profiles);
      }
      if (another || !(held || data.stale)) cutAt(data.k, data.cutHeight, data.names);
    },
    destroy: () => observer.disconnect(),
  };
});
