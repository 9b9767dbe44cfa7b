// A slider over the swept values. Unlike Streamlit's, it reports while the pointer is down.
import { component, element } from "./bridge.js";
import { tuning } from "./live.js";

export default component((root, send) => {
  const slider = element("input", { type: "range", min: "0", step: "1", className: "cl-dial" }, root);
  const ends = element("div", { className: "cl-dial-ends", ariaHidden: "true" }, root);
  /** @type {{label: string, values: number[], ticks: string[], position: number?, stale: boolean}} */
  let data;

  /** @param {number} index */
  function show(index) {
    slider.valueAsNumber = index;
    slider.ariaValueText = data.ticks[index];
    ends.replaceChildren(...[0, -1].map((end) => element("span", { textContent: data.ticks.at(end) })));
  }

  function release() {
    if (!tuning.value?.held) return;
    tuning.publish({ index: slider.valueAsNumber, held: false });
    send(data.values[slider.valueAsNumber]);
  }

  slider.oninput = () => tuning.publish({ index: slider.valueAsNumber, held: true });
  // No change event follows a drag that ends where it began.
  slider.onchange = slider.onpointerup = release;

  return {
    update(next) {
      data = next;
      const last = data.values.length - 1;
      slider.max = String(last);
      slider.ariaLabel = data.label;
      if (!data.stale && !tuning.value?.held) show(Math.round(data.position ?? last));
    },
    destroy: tuning.subscribe(({ index }) => data && show(index)),
  };
});
