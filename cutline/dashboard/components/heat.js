// The cells under the tree's leaves, with their strips and names. The server orders and scales them.

/** @import { Theme } from "./figure.js" */
/** @import { Viewport } from "./viewport.js" */
/** @typedef {{title: string, levels: string[], colours: string[], ofPlace: Int32Array}} Strip */
/**
 * @typedef {object} Cells Lists run from top to bottom, and within a column from left to right.
 * @property {string} key
 * @property {string[]} names
 * @property {string[]} labels
 * @property {string[][]} answers what the values 1, 2... stand for, on a scale in words
 * @property {Int16Array} shades places on the colour key, whose ends are at -END and END
 * @property {Float32Array} values
 * @property {number | null} endScore the z-score at the key's end
 * @property {Uint8Array} colours four numbers for each step of the key, then for an empty cell
 * @property {Strip[]} strips
 */

const END = 1000;
const EMPTY = -32768;
export const NAME_ROOM = 8;

/** @param {number} maximumSignificantDigits */
const digits = (maximumSignificantDigits) => new Intl.NumberFormat("en", { maximumSignificantDigits }).format;
const [exactly, roughly] = [digits(7), digits(4)];

export class HeatMap {
  stretch = ""; // of the cells, that the image shows

  /** @param {Cells} cells */
  constructor(cells) {
    this.cells = cells;
    this.leaves = cells.shades.length / cells.names.length;
  }

  /** @param {CanvasRenderingContext2D} pen @param {Viewport} across @param {Viewport} down */
  paint(pen, across, down) {
    const [[x0, x1], [y0, y1]] = [across.inView, down.inView];
    const size = [across, down].map(({ box }) => Math.max(1, Math.round((box.right - box.left) * devicePixelRatio)));
    const stretch = [x0, x1, y0, y1, size].join();
    if (stretch !== this.stretch) this.image = this.render(edges(x0, x1, size[0]), edges(y0, y1, size[1]));
    this.stretch = stretch;
    pen.save();
    pen.beginPath();
    pen.rect(across.box.left, down.box.left, across.box.right - across.box.left, down.box.right - down.box.left);
    pen.clip();
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.image, across.x(x0), down.x(y0), across.x(x1) - across.x(x0), down.x(y1) - down.x(y0));
    pen.restore();
  }

  /** A pixel that several cells share has their average. @param {number[]} xs @param {number[]} ys */
  render(xs, ys) {
    const { shades, colours } = this.cells;
    const [palette, steps] = [new Uint32Array(colours.slice().buffer), colours.length / 4 - 1];
    const image = new ImageData(xs.length - 1, ys.length - 1);
    const pixels = new Uint32Array(image.data.buffer);
    for (let y = 0; y < image.height; y++) {
      for (let x = 0; x < image.width; x++) {
        let sum = 0;
        let count = 0;
        for (let column = ys[y]; column < ys[y + 1]; column++) {
          for (let at = column * this.leaves + xs[x], end = at + xs[x + 1] - xs[x]; at < end; at++) {
            if (shades[at] === EMPTY) continue;
            sum += Math.max(-END, Math.min(END, shades[at]));
            count++;
          }
        }
        pixels[y * image.width + x] = palette[count ? Math.round(((sum / count / END + 1) * (steps - 1)) / 2) : steps];
      }
    }
    const canvas = new OffscreenCanvas(image.width, image.height);
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }

  /** @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {number} top @param {number} band */
  paintStrips(pen, view, top, band) {
    const places = edges(...view.inView, Math.round(view.box.right - view.box.left));
    /** @param {number} place */
    const x = (place) => Math.round(Math.max(view.box.left, Math.min(view.box.right, view.x(place))));
    this.cells.strips.forEach(({ colours, ofPlace }, strip) => {
      for (let i = 0; i < places.length - 1; i++) {
        pen.fillStyle = colours[ofPlace[places[i]]];
        pen.fillRect(x(places[i]), top + strip * band, x(places[i + 1]) - x(places[i]), band - 2);
      }
    });
  }

  /**
   * On the side of `x` that the pen's alignment gives. If they don't all fit, only every few.
   * @param {CanvasRenderingContext2D} pen @param {Viewport} down @param {number} x @param {number} room @param {Theme} theme
   */
  paintLabels(pen, down, x, room, theme) {
    const [[from, to], each] = [down.inView, down.x(1) - down.x(0)];
    const every = each < NAME_ROOM ? Math.ceil(10 / each) : 1;
    pen.font = fontFor(each, theme);
    for (let column = from; column < to; column += every) {
      const y = down.x(column + 0.5);
      if (y > down.box.left && y < down.box.right) pen.fillText(fitted(pen, this.cells.labels[column], room), x, y);
    }
  }

  /** @param {number} place @param {number} column @param {boolean} several rows share it @returns {string[][]} */
  describe(place, column, several) {
    const { names, answers, values, shades, endScore } = this.cells;
    const at = column * this.leaves + place;
    if (shades[at] === EMPTY) return [[names[column], "empty"]];
    const own = answers[column][values[at] - 1] ?? exactly(values[at]);
    const value = several ? `${roughly(values[at])} on average` : own;
    const score = Math.abs(shades[at]) < -EMPTY - 1 && endScore ? (shades[at] * endScore) / END : null;
    return [[names[column], value], ...(score === null ? [] : [["Z-score", score.toFixed(2)]])];
  }
}

/** Divides the places among at most so many pixels. @param {number} from @param {number} to @param {number} most */
function edges(from, to, most) {
  const count = Math.min(to - from, most);
  return Array.from({ length: count + 1 }, (_, i) => from + Math.floor((i * (to - from)) / count));
}

/** For a name with this much room. @param {number} room @param {Theme} theme */
export const fontFor = (room, theme) => `${room >= NAME_ROOM && room < 11 ? Math.floor(room) + 1 : 11}px ${theme.font}`;

/** @param {CanvasRenderingContext2D} pen @param {string} words @param {number} room */
export function fitted(pen, words, room) {
  while (words.length > 1 && pen.measureText(words).width > room) {
    words = `${words.slice(0, Math.min(40, words.length - 2))}…`;
  }
  return words;
}
