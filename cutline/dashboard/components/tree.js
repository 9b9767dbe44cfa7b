// A merge tree: where its nodes sit, and what a cut gives. Nodes are numbered as in SciPy,
// leaves first, then one for each merge, whose first branch goes left.
// No recursion: single linkage makes very deep trees.

/**
 * @typedef {object} Merges
 * @property {Int32Array} first
 * @property {Int32Array} second
 * @property {Float64Array} heights
 * @property {Int32Array} leafSizes
 * @property {Float64Array | null} [leafWeights] if the rows are weighted
 * @property {Int32Array} [founders] a leaf for each place in the palette
 */
/** @typedef {ReturnType<Tree["cut"]>} Cut */

export const HEADROOM = 1.1; // times the top merge: where the heights end, as in the core's tree

export class Tree {
  /** @param {Merges} merges */
  constructor({ first, second, heights, leafSizes, leafWeights, founders }) {
    const leaves = leafSizes.length;
    const nodes = 2 * leaves - 1;
    this.leaves = leaves;
    this.root = nodes - 1;
    this.heights = heights;
    this.founders = founders;
    this.rows = new Float64Array(nodes); // how many rows are under each node
    this.span = new Int32Array(nodes).fill(1); // how many leaves
    this.firstLeaf = Int32Array.from({ length: nodes }, (_, node) => node);
    this.left = new Int32Array(nodes);
    this.right = new Int32Array(nodes);
    this.rows.set(leafSizes);
    this.weighted = Boolean(leafWeights);
    this.size = new Float64Array(nodes); // how many rows they count as
    this.size.set(leafWeights ?? leafSizes);
    for (let node = leaves; node < nodes; node++) {
      const [a, b] = [first[node - leaves], second[node - leaves]];
      [this.left[node], this.right[node]] = [a, b];
      this.rows[node] = this.rows[a] + this.rows[b];
      this.size[node] = this.size[a] + this.size[b];
      this.span[node] = this.span[a] + this.span[b];
      this.firstLeaf[node] = Math.min(this.firstLeaf[a], this.firstLeaf[b]);
    }

    this.start = new Int32Array(nodes); // a node covers the places start to start + span
    for (let node = this.root; node >= leaves; node--) {
      this.start[this.left[node]] = this.start[node];
      this.start[this.right[node]] = this.start[node] + this.span[this.left[node]];
    }
    this.middle = Float64Array.from(this.start, (start) => start + 0.5);
    for (let node = leaves; node < nodes; node++) {
      this.middle[node] = (this.middle[this.left[node]] + this.middle[this.right[node]]) / 2;
    }
  }

  /** @param {number} node */
  height(node) {
    return node < this.leaves ? 0 : this.heights[node - this.leaves];
  }

  /** Merges at or below the height are applied. @param {number} height */
  countAt(height) {
    const applied = this.heights.findIndex((merge) => merge > height);
    return applied < 0 ? 1 : this.leaves - applied;
  }

  /** The middle of the heights that give k clusters. @param {number} k */
  heightFor(k) {
    const below = this.heights[this.leaves - k - 1] ?? 0;
    return (below + (this.heights[this.leaves - k] ?? below * HEADROOM)) / 2;
  }

  /** The lowest node that covers the places from one to another. @param {number} from @param {number} to */
  covering(from, to) {
    let node = this.root;
    while (node >= this.leaves) {
      const split = this.start[this.right[node]];
      if (from < split && to > split) break;
      node = to <= split ? this.left[node] : this.right[node];
    }
    return node;
  }

  /**
   * Applies all but the last k - 1 merges. Clusters are numbered as the core numbers them:
   * by size, then by first row. A node above the cut has label 0.
   * @param {number} k
   */
  cut(k) {
    const lowestUndone = this.root - k + 2;
    const tops = k === 1 ? [this.root] : [];
    for (let node = this.root; node >= lowestUndone; node--) {
      tops.push(...[this.left[node], this.right[node]].filter((child) => child < lowestUndone));
    }
    tops.sort((a, b) => this.size[b] - this.size[a] || this.firstLeaf[a] - this.firstLeaf[b]);

    const labelOf = new Int32Array(this.root + 1);
    tops.forEach((top, i) => {
      labelOf[top] = i + 1;
    });
    for (let node = lowestUndone - 1; node >= this.leaves; node--) {
      labelOf[this.left[node]] = labelOf[this.right[node]] = labelOf[node];
    }
    const slots = new Int32Array(k);
    for (let slot = 0; this.founders && slot < k; slot++) slots[labelOf[this.founders[slot]] - 1] = slot;
    const shares = this.weighted ? tops.map((top) => this.size[top] / this.size[this.root]) : null;
    return { k, tops, labelOf, slots, sizes: tops.map((top) => this.rows[top]), shares };
  }
}
