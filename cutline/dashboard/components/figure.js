// A Plotly figure in the page's theme, sized to its box.
import { element } from "./bridge.js";

/** @typedef {ReturnType<typeof themeOf>} Theme */
/** @typedef {{data: object[], layout: object}} Plot */
/** @typedef {HTMLDivElement & Record<string, any>} PlotlyNode Plotly keeps its state on the element. */

await new Promise((onload, onerror) =>
  element("script", { src: import.meta.resolve("./plotly/plotly.min.js"), onload, onerror }, document.head),
);
export const Plotly = /** @type {any} */ (window).Plotly;

/** @param {HTMLElement} node */
export function themeOf(node) {
  const style = getComputedStyle(node);
  /** @param {string} name */
  const variable = (name) => style.getPropertyValue(`--st-${name}`).trim();
  return {
    text: variable("text-color"),
    background: variable("background-color"),
    primary: variable("primary-color"),
    font: variable("font"),
    grid: "rgba(128, 138, 150, 0.18)",
  };
}

/** Plotly reads tags in titles and ticks. @param {string} text */
export const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** @param {Theme} theme */
function template({ text, background, primary, font, grid }) {
  const axis = { gridcolor: grid, linecolor: grid, zeroline: false, automargin: true, title: { standoff: 6 } };
  return {
    data: { heatmap: [{ textfont: { color: text } }] },
    layout: {
      font: { family: font, size: 12, color: text },
      colorway: [primary, "#e69f00", "#8a939d"],
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 10, r: 10, t: 24, b: 10 },
      hoverlabel: { bgcolor: background, bordercolor: grid, font: { color: text } },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: "#8a939d", activecolor: primary },
      xaxis: axis,
      yaxis: axis,
    },
  };
}

export class Figure {
  /**
   * `toSave` gives the traces and layout for a saved picture, where they differ from those drawn.
   * @param {HTMLElement} parent
   * @param {() => Partial<Plot>} toSave
   */
  constructor(parent, toSave = () => ({})) {
    this.saveButtons = ["png", "svg"].map((format) => ({
      name: `Download as ${format.toUpperCase()}`,
      icon: format === "png" ? Plotly.Icons.camera : Plotly.Icons.disk,
      click: () => this.save(format, toSave()),
    }));
    /** @type {PlotlyNode} */
    this.node = element("div", { className: "cl-figure" }, parent);
    this.observer = new ResizeObserver(() => {
      const width = this.node.clientWidth;
      if (this.node.layout && width && width !== this.node.layout.width) {
        this.drawing = Plotly.relayout(this.node, { width });
      }
    });
    this.observer.observe(this.node);
  }

  /** @param {object[]} traces @param {object} layout @param {string[]} buttons */
  draw(traces, layout, buttons = []) {
    const size = { width: this.node.clientWidth || undefined };
    const config = {
      displaylogo: false,
      modeBarButtons: [[...buttons, ...this.saveButtons]],
      showTips: false,
    };
    const themed = { template: template(themeOf(this.node)), uirevision: "kept", ...layout, ...size };
    this.drawing = Plotly.react(this.node, traces, themed, config);
  }

  /** @param {string} format @param {Partial<Plot>} instead */
  save(format, { data = this.node.data, layout = {} } = {}) {
    const paper_bgcolor = themeOf(this.node).background;
    const font = { ...this.node.layout.font, family: "Arial, sans-serif" }; // a file can't use the page's
    const figure = { data, layout: { ...this.node.layout, ...layout, paper_bgcolor, font } };
    const size = { width: Math.max(800, this.node.layout.width), height: Math.max(500, this.node.layout.height) };
    Plotly.downloadImage(figure, { format, filename: "cutline-chart", scale: format === "png" ? 2 : 1, ...size });
  }

  destroy() {
    this.observer.disconnect();
    // Plotly throws if purged while it is still settling its margins.
    Promise.resolve(this.drawing).finally(() => setTimeout(() => Plotly.purge(this.node), 1000));
  }
}
