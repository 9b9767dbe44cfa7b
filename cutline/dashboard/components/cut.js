// A line that cuts a tree, moved by pointer or keys. It tells of every move, and of the release.
import { shortNumber } from "./branches.js";
import { element } from "./bridge.js";
import { HEADROOM } from "./tree.js";

/** @import { Cut } from "./tree.js" */
/** @import { Viewport } from "./viewport.js" */
/**
 * @typedef {object} Looks
 * @property {string} label
 * @property {string} noun what the cut makes
 * @property {boolean} [upright] for a tree that lies on its side
 */

/** @type {Record<string, number>} */
const KEY_STEPS = { ArrowUp: -1, ArrowDown: 1, PageUp: -5, PageDown: 5 };

export class CutLine {
  /** @type {Viewport} */ view;
  /** @type {Cut} */ cut;
  height = 0;
  held = false;
  unsent = false;

  /** @param {HTMLElement} root @param {Looks} looks @param {() => void} changed @param {() => void} released */
  constructor(root, { label, noun, upright = false }, changed, released) {
    this.noun = noun;
    this.upright = upright;
    this.changed = changed;
    const handle = element("div", { className: "cl-cut", role: "slider", tabIndex: 0, ariaLabel: label }, root);
    Object.assign(handle, { ariaOrientation: upright ? "horizontal" : "vertical", ariaValueMin: 0 });
    this.handle = handle;
    this.grip = element("span", {}, handle);

    const release = () => {
      if (this.unsent) released();
      this.held = this.unsent = false;
    };
    /** @param {PointerEvent} event */
    const along = (event) => (upright ? event.clientX : event.clientY);
    handle.onpointerdown = (down) => {
      if (down.button) return;
      this.held = true;
      handle.setPointerCapture(down.pointerId);
      const scale = this.view.dragScale();
      const offset = along(down) - scale.y(this.cut.k, this.height);
      handle.onpointermove = (move) => {
        if (!this.unsent && along(move) === along(down)) return;
        const under = scale.cutAt(along(move) - offset);
        this.moveTo(under.k, under.height);
      };
    };
    handle.onlostpointercapture = () => {
      handle.onpointermove = null;
      release();
    };
    /** @type {Record<string, number>} */
    const steps = { ...KEY_STEPS, ArrowRight: upright ? 1 : -1, ArrowLeft: upright ? -1 : 1 };
    handle.onkeydown = (event) => {
      const { tree } = this.view;
      const most = tree.countAt(0);
      const wanted = { End: 1, Home: most }[event.key] ?? this.cut.k + steps[event.key];
      if (Number.isNaN(wanted)) return;
      event.preventDefault();
      this.held = true;
      const k = Math.max(1, Math.min(most, wanted));
      this.moveTo(k, tree.heightFor(k));
    };
    handle.onkeyup = handle.onblur = () => handle.onpointermove || release();
  }

  /** @param {number} k @param {number} height */
  set(k, height) {
    this.cut = this.view.tree.cut(k);
    this.height = height;
  }

  /** @param {number} k @param {number} height */
  moveTo(k, height) {
    this.unsent = true;
    this.height = height;
    if (k === this.cut.k) return this.place();
    this.set(k, height);
    this.changed();
  }

  place() {
    const { view, cut, height, handle } = this;
    const count = `${cut.k.toLocaleString("en")} ${this.noun}${cut.k === 1 ? "" : "s"}`;
    handle.style.setProperty("--at", `${view.y(Math.min(height, view.top))}px`);
    handle.style.setProperty("--from", `${view.box.left}px`);
    handle.style.setProperty("--length", `${view.box.right - view.box.left}px`);
    handle.ariaValueNow = String(height);
    handle.ariaValueMax = String(Math.max(height, HEADROOM * view.tree.height(view.tree.root)));
    handle.ariaValueText = `${count}, at height ${shortNumber(height)}`;
    this.grip.textContent = `${(this.upright ? "↔←" : "↕↑")[Number(height > view.top)]} ${count}`;
  }
}
