// Shows a figure built in Python.
import { component } from "./bridge.js";
import { Figure } from "./figure.js";

export default component((root) => {
  const figure = new Figure(root);
  root.role = "figure";
  return {
    /** @param {{figure: import("./figure.js").Plot, height: number, label: string}} data */
    update({ figure: { data, layout }, height, label }) {
      root.ariaLabel = label;
      root.style.height = `${height}px`;
      figure.draw(data, { ...layout, height });
    },
    destroy: () => figure.destroy(),
  };
});
