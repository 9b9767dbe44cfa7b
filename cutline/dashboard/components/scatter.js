// The rows as points, coloured by whatever grouping is live. Plotly gives axes, zoom and lasso.
import { component, element } from "./bridge.js";
import { Figure, literal, Plotly, themeOf } from "./figure.js";
import { drawLegend, nameOf } from "./legend.js";
import { grouping } from "./live.js";
import { colourOf, Points, radiusFor, scaleBar } from "./points.js";
import { Tooltip } from "./tooltip.js";

/** @import { Grouping } from "./live.js" */
/** @import { Colours } from "./points.js" */
/** @typedef {{title: string, kind: string, ticks: string[]?, values: Float64Array}} Axis */
/** @typedef {{name: string, values: Float64Array, levels?: string[]}} Column */
/**
 * @typedef {Colours & {
 *   key: string, view: string, x: Axis, y: Axis, rowNames: string[], hover: Column[],
 *   map: {layout: Record<string, any>, unit: string}?, known: Grouping?, lasso: number[][], height: number,
 * }} Data
 */

const BUTTONS = ["zoom2d", "pan2d", "lasso2d", "autoScale2d"];

/** @param {Axis} axis */
function axis({ title, kind, ticks }) {
  const named = ticks && { tickvals: ticks.map((_, i) => i), ticktext: ticks.map(literal) };
  const type = kind === "date" ? "date" : "linear";
  return { title: { text: literal(title) }, type, exponentformat: "none", ...named };
}

/** Two unseen points at the corners, which the axes fit themselves to. @param {Data} data */
function corners({ x, y }) {
  /** @param {Axis} axis */
  const ends = ({ values }) => [Math.min(...values), Math.max(...values)];
  return { x: ends(x), y: ends(y), mode: "markers", opacity: 0, hoverinfo: "none" };
}

/**
 * A saved picture has real traces and a legend, so that an SVG can be edited.
 * @param {Data} data
 * @param {Grouping} shown
 */
function tracesToSave(data, shown) {
  return [...new Set(shown.labels)]
    .sort((a, b) => a - b)
    .map((label) => {
      /** @param {Axis} axis */
      const own = ({ values }) => Array.from(values.filter((_, row) => shown.labels[row] === label));
      return {
        x: own(data.x),
        y: own(data.y),
        mode: "markers",
        name: literal(nameOf(shown, label)),
        marker: { color: colourOf(data, shown, label), size: 2 * radiusFor(shown.labels.length), opacity: 0.8 },
      };
    });
}

/** On screen the scale bar is painted, to follow a zoom. @param {Data} data @param {number[]} range */
function layoutToSave({ map }, [left, right]) {
  if (!map) return { showlegend: true };
  const { length, text } = scaleBar(right - left, map.unit);
  const label = { text, textposition: "start", xanchor: "left", yanchor: "bottom" };
  const bar = { type: "line", x0: left, x1: left + length, yref: "paper", y0: 0.01, y1: 0.01, label };
  return { showlegend: true, shapes: [...map.layout.shapes, { ...bar, line: { color: "#808a96" } }] };
}

export default component((root, send) => {
  root.role = "figure";
  root.classList.add("cl-scatter");
  const legend = element("ul", { className: "cl-legend", ariaLabel: "Clusters and their sizes" }, root);
  /** @type {Figure} */
  const figure = new Figure(root, () => ({
    data: tracesToSave(data, shown()),
    layout: layoutToSave(data, figure.node.layout.xaxis.range),
  }));
  const points = new Points(figure.node);
  const tooltip = new Tooltip(root);
  /** @type {Data} */ let data;
  /** @type {string} */ let axes;
  /** @type {number?} */ let frame;

  const ready = () => axes && grouping.value?.rows === data.key;
  const shown = () => data.known ?? grouping.value;

  // A fast drag publishes more often than the screen repaints.
  function repaint() {
    frame ??= requestAnimationFrame(() => {
      frame = null;
      if (!ready()) return;
      drawLegend(legend, data, shown());
      points.paint(data, shown(), themeOf(root));
      root.dataset.clusters = String(shown().sizes.length);
    });
  }

  function listen() {
    figure.node.on("plotly_afterplot", repaint);
    figure.node.on("plotly_relayout", repaint);
    figure.node.on("plotly_relayouting", repaint);
    figure.node.on(
      "plotly_selected",
      (/** @type {{lassoPoints?: Record<"x" | "y", (string | number)[]>}} */ selection) => {
        const outline = selection?.lassoPoints;
        if (!outline) return;
        /** @param {string | number} value */
        const asNumber = (value) => (typeof value === "string" ? Date.parse(`${value.replace(" ", "T")}Z`) : value);
        send(outline.x.map((x, i) => [asNumber(x), asNumber(outline.y[i])]));
        setTimeout(() => Plotly.relayout(figure.node, { selections: [] })); // the server's copy is drawn
      },
    );
  }

  root.onpointermove = root.onpointerup = (event) => {
    const row = ready() && !event.buttons ? points.rowAt(event) : null;
    if (row === null) tooltip.hide();
    else tooltip.show(data, grouping.value, row, event);
  };
  root.onmouseleave = () => tooltip.hide();

  const unsubscribe = grouping.subscribe(repaint);
  return {
    /** @param {Data} next */
    update(next) {
      data = next;
      root.style.height = `${data.height}px`;
      root.ariaLabel = data.map ? "Map of the rows" : `Scatter plot of ${data.y.title} against ${data.x.title}`;
      const wanted = [data.key, themeOf(root).text].join();
      if (wanted !== axes) {
        figure.draw(
          [corners(data)],
          {
            height: data.height - legend.offsetHeight,
            showlegend: false,
            uirevision: data.view, // zoom is kept until the axes change
            // Plotly writes the ranges into what it is given.
            ...(data.map
              ? { ...structuredClone(data.map.layout), margin: { l: 8, r: 8, t: 8, b: 4 } }
              : { xaxis: axis(data.x), yaxis: axis(data.y), margin: { l: 56, r: 8, t: 8, b: 40 } }),
          },
          BUTTONS,
        );
        if (!axes) listen();
        axes = wanted;
      }
      repaint();
    },
    destroy() {
      unsubscribe();
      cancelAnimationFrame(frame);
      figure.destroy();
    },
  };
});
