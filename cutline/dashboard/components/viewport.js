// The part of a tree on screen, and the mapping between it and pixels.

const FEWEST_LEAVES = 4;

export class Viewport {
  constructor(tree) {
    this.tree = tree;
    this.show(0, tree.leaves);
  }

  get zoomed() {
    return this.to - this.from < this.tree.leaves;
  }

  // Heights are rescaled to the branch in view, or a low branch would stay flat.
  show(from, to) {
    const { tree } = this;
    const width = Math.min(tree.leaves, Math.max(FEWEST_LEAVES, to - from));
    this.from = Math.max(0, Math.min(tree.leaves - width, (from + to - width) / 2));
    this.to = this.from + width;
    const branch = tree.covering(this.from + 1e-6, this.to - 1e-6);
    this.top = 1.08 * (tree.height(branch) || tree.height(tree.root) || 1);
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    this.show(around - (around - this.from) / factor, around + (this.to - around) / factor);
  }

  pan(places) {
    this.show(this.from + places, this.to + places);
  }

  x(place) {
    return this.box.left + ((place - this.from) / (this.to - this.from)) * (this.box.right - this.box.left);
  }

  y(height) {
    return this.box.bottom - (height / this.top) * (this.box.bottom - this.box.top);
  }

  placeAt(x) {
    return this.from + ((x - this.box.left) / (this.box.right - this.box.left)) * (this.to - this.from);
  }

  heightAt(y) {
    const share = (this.box.bottom - y) / (this.box.bottom - this.box.top);
    return Math.max(0, Math.min(1, share)) * this.top;
  }
}
