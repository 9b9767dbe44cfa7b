// The part of a tree on screen, and the mapping between it and pixels.
// A tree that lies on its side is drawn with x and y exchanged.

import { HEADROOM } from "./tree.js";

/** @import { Tree } from "./tree.js" */

const FEWEST_LEAVES = 4;
const SPACED_CUTS = 15;
const CUT_ROOM = 6; // pixels

export class Viewport {
  box = { left: 0, right: 0, top: 0, bottom: 0 };

  /** @param {Tree | null} tree @param {number} leaves for places that have no tree */
  constructor(tree, leaves = tree.leaves) {
    this.tree = tree;
    this.leaves = leaves;
    this.show(0, leaves);
  }

  get zoomed() {
    return this.to - this.from < this.leaves;
  }

  /** The first place that shows, and the one after the last. @returns {[number, number]} */
  get inView() {
    return [Math.floor(this.from + 1e-6), Math.ceil(this.to - 1e-6)];
  }

  /**
   * Heights are rescaled to the branch in view, or a low branch would stay flat.
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const { tree, leaves } = this;
    const width = Math.min(leaves, Math.max(FEWEST_LEAVES, to - from));
    this.from = Math.max(0, Math.min(leaves - width, (from + to - width) / 2));
    this.to = this.from + width;
    if (!tree) return;
    const branch = tree.covering(this.from + 1e-6, this.to - 1e-6);
    this.top = HEADROOM * (tree.height(branch) || tree.height(tree.root) || 1);
  }

  /** @param {number} factor */
  zoom(factor, around = (this.from + this.to) / 2) {
    this.show(around - (around - this.from) / factor, around + (this.to - around) / factor);
  }

  /** @param {number} node */
  showBranch(node) {
    this.show(this.tree.start[node], this.tree.start[node] + this.tree.span[node]);
  }

  /** @param {number} places */
  pan(places) {
    this.show(this.from + places, this.to + places);
  }

  /** @param {number} place */
  x(place) {
    return this.box.left + ((place - this.from) / (this.to - this.from)) * (this.box.right - this.box.left);
  }

  /** @param {number} height */
  y(height) {
    return this.box.bottom - (height / this.top) * (this.box.bottom - this.box.top);
  }

  /** @param {number} x */
  placeAt(x) {
    return this.from + ((x - this.box.left) / (this.box.right - this.box.left)) * (this.to - this.from);
  }

  /**
   * Merges can lie under a pixel apart, where no drag could stop between them. So the pointer
   * runs along a scale of its own, on which each of the highest cuts has room. It may end below the tree.
   */
  dragScale() {
    const { tree } = this;
    const fewest = tree.countAt(this.top);
    const spaced = Math.min(SPACED_CUTS, tree.countAt(0) - fewest);
    const merges = Array.from({ length: spaced }, (_, i) => tree.height(tree.root - fewest + 1 - i));
    const heights = [this.top, ...merges, 0];
    const ys = heights.map((height) => this.y(height));
    for (let i = 1; i < ys.length; i++) ys[i] = Math.max(ys[i], ys[i - 1] + CUT_ROOM);
    return {
      /** @param {number} y */
      cutAt(y) {
        const i = Math.max(
          0,
          Math.min(
            spaced,
            ys.findLastIndex((edge) => edge <= y),
          ),
        );
        const height = along(y, ys, heights, i);
        return { k: i < spaced ? fewest + i : Math.max(fewest + i, tree.countAt(height)), height };
      },
      /** @param {number} k @param {number} height */
      y: (k, height) => along(height, heights, ys, Math.max(0, Math.min(spaced, k - fewest))),
    };
  }
}

/**
 * The place between `to[i]` and the next that `value` has between `from[i]` and the next.
 * @param {number} value @param {number[]} from @param {number[]} to @param {number} i
 */
function along(value, from, to, i) {
  const share = from[i] === from[i + 1] ? 0.5 : (value - from[i]) / (from[i + 1] - from[i]);
  // Short of both ends, which belong to the neighbouring cuts.
  const inside = Math.max(1e-6, Math.min(1 - 1e-6, share));
  return to[i] + inside * (to[i + 1] - to[i]);
}
