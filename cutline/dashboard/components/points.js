// Paints the points on a canvas over Plotly's axes. Recolouring 10,000 takes a fraction of the time
// that a WebGL trace needs without a graphics card, and works where WebGL is switched off.
import { element } from "./bridge.js";

/** @import { PlotlyNode, Theme } from "./figure.js" */
/** @import { Grouping } from "./live.js" */
/** @import { Data } from "./scatter.js" */
/** @typedef {{palette: string[], grey: string}} Colours */

const MOST_CENTRES = 40;
const HOVER_REACH = 12;

/** @param {Colours} colours @param {Pick<Grouping, "slots">} grouping @param {number} label */
export const colourOf = ({ palette, grey }, { slots }, label) =>
  label ? palette[slots[label - 1] % palette.length] : grey;

/** @param {number} count */
export const radiusFor = (count) => (count > 1500 ? 2.2 : count > 100 ? 3.5 : 5);

/** The longest of 1, 2, 5, 10... in a fifth of the map's width. @param {number} width @param {string} unit */
export function scaleBar(width, unit) {
  const power = 10 ** Math.floor(Math.log10(width / 5));
  const length = power * ([5, 2].find((step) => step * power <= width / 5) ?? 1);
  const figure = length.toLocaleString("en", { maximumSignificantDigits: 1 });
  return { length, text: `${figure} ${length === 1 ? unit.replace(/s$/, "") : unit}` };
}

/**
 * Plotly has no public way to ask where its axes are.
 * @param {{range: unknown[], r2l: (end: unknown) => number, _length: number}} axis
 * @param {boolean} flipped
 * @returns {(value: number) => number}
 */
function scaleOf(axis, flipped) {
  const [low, high] = axis.range.map(axis.r2l);
  return (value) => ((flipped ? high - value : value - low) / (high - low)) * axis._length;
}

export class Points {
  /** @param {PlotlyNode} plot */
  constructor(plot) {
    this.plot = plot;
    this.canvas = element("canvas", { className: "cl-points" }, plot.parentNode);
    this.pen = this.canvas.getContext("2d", { willReadFrequently: true });
  }

  /** @param {Data} data @param {Grouping} grouping @param {Theme} theme */
  paint(data, grouping, theme) {
    const { canvas, pen } = this;
    const { xaxis, yaxis } = this.plot._fullLayout;
    const [across, up] = [scaleOf(xaxis, false), scaleOf(yaxis, true)];
    const [width, height] = [xaxis._length, yaxis._length];
    canvas.style.cssText = `left: ${xaxis._offset}px; top: ${this.plot.offsetTop + yaxis._offset}px;
      width: ${width}px; height: ${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.x = data.x.values.map(across);
    this.y = data.y.values.map(up);

    // Small clusters go on top. Past the palette's end, the colours return as squares.
    const members = Array.from({ length: grouping.sizes.length + 1 }, () => /** @type {number[]} */ ([]));
    for (const [row, label] of grouping.labels.entries()) members[label].push(row);
    const radius = radiusFor(this.x.length);
    pen.globalAlpha = 0.8;
    members.forEach((rows, label) => {
      const square = Math.floor(grouping.slots[label - 1] / data.palette.length) % 2;
      pen.fillStyle = colourOf(data, grouping, label);
      for (const row of rows) {
        pen.beginPath();
        if (square) pen.rect(this.x[row] - radius, this.y[row] - radius, 2 * radius, 2 * radius);
        else pen.arc(this.x[row], this.y[row], radius, 0, 2 * Math.PI);
        pen.fill();
      }
    });
    pen.globalAlpha = 1;

    pen.font = `700 12px ${theme.font}`;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.lineWidth = 2.5;
    for (let i = Math.min(grouping.centres?.x.length ?? 0, MOST_CENTRES) - 1; i >= 0; i--) {
      if (grouping.sizes[i] === 1) continue; // the mark would hide the cluster
      const [x, y] = [across(grouping.centres.x[i]), up(grouping.centres.y[i])];
      pen.beginPath();
      pen.arc(x, y, 9.5, 0, 2 * Math.PI);
      pen.fillStyle = theme.background;
      pen.strokeStyle = colourOf(data, grouping, i + 1);
      pen.fill();
      pen.stroke();
      pen.fillStyle = theme.text;
      pen.fillText(String(i + 1), x, y + 0.5);
    }

    if (data.map) {
      const { length, text } = scaleBar(xaxis.range[1] - xaxis.range[0], data.map.unit);
      pen.font = `12px ${theme.font}`;
      pen.textAlign = "left";
      pen.fillStyle = theme.text;
      pen.fillRect(6, height - 8, across(length) - across(0), 2);
      pen.fillText(text, 6, height - 17);
    }

    pen.beginPath();
    for (const [x, y] of data.lasso) pen.lineTo(across(x), up(y));
    pen.closePath();
    pen.setLineDash([4, 3]);
    pen.lineWidth = 1.2;
    pen.strokeStyle = theme.text;
    pen.stroke();
  }

  /** The plotted row nearest to the pointer, if any is close. @param {PointerEvent} event @returns {number?} */
  rowAt({ clientX, clientY }) {
    const { left, top, right, bottom } = this.canvas.getBoundingClientRect();
    if (clientX < left || clientX > right || clientY < top || clientY > bottom) return null;
    /** @type {number?} */ let nearest = null;
    let distance = HOVER_REACH ** 2;
    this.x?.forEach((x, row) => {
      const squared = (left + x - clientX) ** 2 + (top + this.y[row] - clientY) ** 2;
      if (squared < distance) [nearest, distance] = [row, squared];
    });
    return nearest;
  }
}
