// The rows as points, coloured by whatever grouping is live.
import { component, element } from "./bridge.js";
import { Figure, literal, themeOf } from "./figure.js";
import { drawLegend } from "./legend.js";
import { grouping } from "./live.js";
import { Tooltip } from "./tooltip.js";

const MOST_WITHOUT_WEBGL = 1500;
const MOST_CENTRES = 40;
const SYMBOLS = ["circle", "diamond", "square"]; // one for each time round the palette
const BUTTONS = [["zoom2d", "pan2d", "lasso2d", "resetScale2d", "toImage"]];

// One trace a colour: Plotly is several times slower with a colour for each point.
function pointTraces({ x, y, palette, grey }, { labels, slots }) {
  const styles = palette.length * SYMBOLS.length;
  const styleOf = [0, ...Array.from(slots, (slot) => 1 + (slot % styles))];
  const members = Array.from({ length: styles + 1 }, () => []);
  labels.forEach((label, row) => members[styleOf[label]].push(row));
  const many = labels.length > MOST_WITHOUT_WEBGL;
  const size = many ? 4.5 : labels.length > 100 ? 7 : 10;
  return members.flatMap((rows, style) => rows.length ? [{
    type: many ? "scattergl" : "scatter",
    mode: "markers",
    uid: `style${style}`,
    x: pick(x.values, rows),
    y: pick(y.values, rows),
    meta: { rows: () => rows },
    hoverinfo: "none",
    marker: {
      size,
      opacity: 0.8,
      color: style ? palette[(style - 1) % palette.length] : grey,
      symbol: style ? SYMBOLS[Math.floor((style - 1) / palette.length)] : "x",
    },
  }] : []);
}

function pick(values, rows) {
  const picked = new Float64Array(rows.length);
  for (let i = 0; i < rows.length; i++) picked[i] = values[rows[i]];
  return picked;
}

// Annotations, because they stay above WebGL points.
function centreMarks({ palette }, { centres, slots }, theme) {
  if (!centres) return [];
  return Array.from(slots).slice(0, MOST_CENTRES).flatMap((slot, i) =>
    Number.isNaN(centres.x[i] + centres.y[i]) ? [] : [{
      x: centres.x[i],
      y: centres.y[i],
      text: `<b>\u2009${i + 1}\u2009</b>`,
      showarrow: false,
      bgcolor: theme.background,
      bordercolor: palette[slot % palette.length],
      borderwidth: 2,
      borderpad: 1,
    }]);
}

function axis({ title, kind, ticks }) {
  const named = ticks && { tickvals: ticks.map((_, i) => i), ticktext: ticks.map(literal) };
  const type = kind === "date" ? "date" : "linear";
  return { title: { text: literal(title) }, type, exponentformat: "none", ...named };
}

export default component((root, send) => {
  const legend = element("ul", { className: "cl-legend", ariaLabel: "Clusters and their sizes" }, root);
  const figure = new Figure(root);
  const tooltip = new Tooltip(root);
  root.role = "figure";
  root.classList.add("cl-scatter");
  let data, frame, listening;

  const ready = () => data && grouping.value?.rows === data.key;

  function draw() {
    frame = null;
    if (!ready()) return;
    const shown = data.known ?? grouping.value;
    drawLegend(legend, data, shown);
    figure.draw(pointTraces(data, shown), {
      height: data.height - legend.offsetHeight,
      margin: { l: 56, r: 8, t: 8, b: 40 },
      showlegend: false,
      hovermode: "closest",
      uirevision: data.view, // zoom is kept until the axes change
      xaxis: axis(data.x),
      yaxis: axis(data.y),
      annotations: centreMarks(data, shown, themeOf(root)),
    }, BUTTONS).then(() => {
      root.dataset.clusters = shown.sizes.length;
      root.dispatchEvent(new CustomEvent("cutline:painted", { bubbles: true }));
    });
    if (!listening) listen();
  }

  function listen() {
    listening = true;
    figure.node.on("plotly_hover", ({ points: [point], event }) => {
      if (ready()) tooltip.show(data, grouping.value, point.data.meta.rows()[point.pointIndex], event);
    });
    figure.node.on("plotly_unhover", () => tooltip.hide());
    figure.node.on("plotly_deselect", () => send(null));
    figure.node.on("plotly_selected", (selection) => {
      const outline = selection?.lassoPoints;
      const asNumber = (value) => (typeof value === "string" ? Date.parse(`${value.replace(" ", "T")}Z`) : value);
      if (outline) send({ x: outline.x.map(asNumber), y: outline.y.map(asNumber) });
    });
  }

  // A fast drag publishes more often than the screen repaints.
  const redraw = () => { frame ??= requestAnimationFrame(draw); };
  const unsubscribe = grouping.subscribe(redraw);
  return {
    update(next) {
      data = next;
      root.style.height = `${data.height}px`;
      root.ariaLabel = `Scatter plot of ${data.y.title} against ${data.x.title}`;
      redraw();
    },
    destroy() {
      unsubscribe();
      cancelAnimationFrame(frame);
      figure.destroy();
    },
  };
});
