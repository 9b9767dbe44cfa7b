// The elbow plot. It holds a grouping for each swept value, and shows the one under the pointer.
import { component, element } from "./bridge.js";
import { Figure } from "./figure.js";
import { grouping, tuning } from "./live.js";

/** @import { Plot } from "./figure.js" */
/** @import { Grouping } from "./live.js" */
/**
 * @typedef {{
 *   label: string, figure: Plot, values: number[], readouts: string[], groupings: Grouping[],
 *   current: Grouping, position: number?, height: number, stale: boolean,
 * }} Data
 */

const MARGIN = { l: 58, r: 10, t: 26, b: 40 };

export default component((root, send) => {
  const figure = new Figure(root, () => ({ layout: { title: { text: data.label }, margin: { ...MARGIN, t: 70 } } }));
  const band = element("div", { className: "cl-band" }, root);
  const surface = element("div", { className: "cl-surface" }, root);
  for (const { style } of [surface, band]) {
    Object.assign(style, { top: `${MARGIN.t}px`, bottom: "16px" });
  }
  Object.assign(surface.style, { left: `${MARGIN.l}px`, right: `${MARGIN.r}px` });
  root.role = "figure";
  root.classList.add("cl-tuning");
  /** @type {Data} */ let data;
  let drawn = "";

  /** Swept values are evenly spaced, each in the middle of its own strip. @param {number?} position */
  function placeBand(position) {
    const strip = `(100% - ${MARGIN.l + MARGIN.r}px) / ${data.values.length}`;
    band.hidden = position === null;
    band.style.width = `calc(${strip})`;
    band.style.left = `calc(${MARGIN.l}px + ${strip} * ${position})`;
  }

  /** @param {PointerEvent} event */
  function indexAt({ clientX }) {
    const box = surface.getBoundingClientRect();
    const index = Math.floor(((clientX - box.left) / box.width) * data.values.length);
    return Math.max(0, Math.min(data.values.length - 1, index));
  }

  surface.onpointerdown = (event) => {
    if (event.button) return;
    surface.setPointerCapture(event.pointerId);
    tuning.publish({ index: indexAt(event), held: true });
  };
  surface.onpointermove = (event) => {
    const index = indexAt(event);
    surface.title = data.readouts[index];
    if (surface.hasPointerCapture(event.pointerId) && index !== tuning.value.index) {
      tuning.publish({ index, held: true });
    }
  };
  surface.onlostpointercapture = () => {
    tuning.publish({ index: tuning.value.index, held: false });
    send(data.values[tuning.value.index]);
  };

  const unsubscribe = tuning.subscribe(({ index, held }) => {
    if (!data || !held) return;
    placeBand(index);
    if (data.groupings[index]) grouping.publish(data.groupings[index]);
  });
  return {
    /** @param {Data} next */
    update(next) {
      data = next;
      root.style.height = `${data.height}px`;
      root.ariaLabel = data.label;
      const look = JSON.stringify([data.figure, getComputedStyle(root).color]);
      if (look !== drawn) {
        drawn = look;
        figure.draw(data.figure.data, { ...data.figure.layout, margin: MARGIN, height: data.height });
      }
      if (data.stale || tuning.value?.held) return;
      placeBand(data.position);
      grouping.publish(data.current);
    },
    destroy() {
      unsubscribe();
      tuning.value = undefined;
      figure.destroy();
    },
  };
});
