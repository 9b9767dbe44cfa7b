// The features under the tree's leaves: orange above the average, blue below.

/** @import { Theme } from "./figure.js" */
/** @import { Tree } from "./tree.js" */
/** @import { Viewport } from "./viewport.js" */
/** @typedef {{name: string, values: Int8Array}} Profile A value from -127 to 127 for each leaf. */

const [LOW, HIGH] = [
  [33, 120, 220],
  [232, 110, 20],
];
const TALLEST = 170;
const LABEL_ROOM = 10;

export class HeatMap {
  stretch = ""; // of the tree, that the image shows

  /** @param {Tree} tree @param {Profile[]} profiles */
  constructor(tree, profiles) {
    this.names = profiles.map(({ name }) => name);
    this.rowHeight = Math.max(2, Math.min(15, Math.floor(TALLEST / profiles.length)));
    this.height = this.rowHeight * profiles.length;
    /**
     * Running totals in the leaves' order give any stretch's average in one subtraction.
     * @param {(leaf: number) => number} valueAt
     */
    const totals = (valueAt) => {
      const running = new Float64Array(tree.leaves + 1);
      for (let leaf = 0; leaf < tree.leaves; leaf++) running[tree.start[leaf] + 1] = valueAt(leaf) * tree.rows[leaf];
      for (let place = 0; place < tree.leaves; place++) running[place + 1] += running[place];
      return running;
    };
    this.rows = totals(() => 1);
    this.sums = profiles.map(({ values }) => totals((leaf) => values[leaf]));
  }

  /** @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {number} top @param {Theme} theme */
  paint(pen, view, top, theme) {
    const { left, right } = view.box;
    const stretch = [view.from, view.to, right - left].join();
    if (stretch !== this.stretch) this.image = this.render(view);
    this.stretch = stretch;
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.image, left, top, right - left, this.height);

    pen.fillStyle = theme.text;
    const every = Math.ceil(LABEL_ROOM / this.rowHeight);
    this.names.forEach((name, row) => {
      if (row % every === 0) pen.fillText(fitted(pen, name, left - 8), left - 6, top + (row + 0.5) * this.rowHeight);
    });
  }

  /** @param {Viewport} view */
  render(view) {
    const width = Math.max(1, Math.round(view.box.right - view.box.left));
    const pixels = new ImageData(width, this.sums.length);
    for (let x = 0; x < width; x++) {
      const from = Math.floor(view.placeAt(view.box.left + x));
      const to = Math.max(from + 1, Math.floor(view.placeAt(view.box.left + x + 1)));
      this.sums.forEach((sums, row) => {
        const average = (sums[to] - sums[from]) / (this.rows[to] - this.rows[from]);
        pixels.data.set([...(average < 0 ? LOW : HIGH), 2 * Math.abs(average)], 4 * (row * width + x));
      });
    }
    const image = new OffscreenCanvas(width, this.sums.length);
    image.getContext("2d").putImageData(pixels, 0, 0);
    return image;
  }
}

/** @param {CanvasRenderingContext2D} pen @param {string} words @param {number} room */
export function fitted(pen, words, room) {
  while (pen.measureText(words).width > room) words = `${words.slice(0, Math.min(40, words.length - 2))}…`;
  return words;
}
