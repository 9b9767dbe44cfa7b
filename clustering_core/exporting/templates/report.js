const { Plotly } = /** @type {any} */ (window);
const grid = "rgba(128, 138, 150, 0.18)";
const axis = { gridcolor: grid, linecolor: grid, zeroline: false, automargin: true, title: { standoff: 6 } };
const template = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#12171d" },
    margin: { l: 10, r: 10, t: 28, b: 10 },
    hoverlabel: { bgcolor: "#fff", bordercolor: grid, font: { color: "#12171d" } },
    xaxis: axis,
    yaxis: axis,
  },
};
const saveButtons = Object.entries({ png: Plotly.Icons.camera, svg: Plotly.Icons.disk }).map(([format, icon]) => ({
  name: `Download as ${format.toUpperCase()}`,
  icon,
  click: (/** @type {HTMLElement} */ chart) =>
    Plotly.downloadImage(chart, {
      format,
      filename: chart.ariaLabel,
      scale: format === "png" ? 2 : 1,
      width: null,
      height: null,
    }),
}));

const charts = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".chart"));
for (const chart of charts) {
  const { data, layout } = JSON.parse(chart.nextElementSibling?.textContent ?? "");
  const moves = layout.dragmode === false ? [] : ["zoom2d", "pan2d", "resetScale2d"];
  const config = {
    displaylogo: false,
    showTips: false,
    responsive: true,
    modeBarButtons: [[...moves, ...saveButtons]],
  };
  chart.style.height = `${layout.height}px`;
  Plotly.newPlot(chart, data, { ...layout, template }, config);
}
