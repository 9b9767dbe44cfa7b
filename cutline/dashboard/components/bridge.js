// The browser's half of bridge.py.

/** @typedef {{update(data: any): void, destroy?(): void}} View */
/** @typedef {(name: string, value: unknown) => void} Trigger */
/** @typedef {{key: string, parentElement: HTMLElement, data: Uint8Array, setTriggerValue: Trigger}} Mount */
/**
 * @typedef {object} Instance
 * @property {HTMLElement} root
 * @property {View} view
 * @property {{bulk: string, answers: number}} [data]
 * @property {Trigger} [trigger]
 * @property {boolean} [waiting] for its bulk data
 * @property {{event: {at: number, value: unknown}, tries: number}} [outgoing]
 * @property {{at: number, time: number}} [sent]
 * @property {number} [timer]
 */

/** @type {Record<string, new (buffer: ArrayBuffer, at: number, length: number) => unknown>} */
const ARRAYS = {
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** @param {Uint8Array} bytes */
export function unpack(bytes) {
  const headLength = new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const head = new TextDecoder().decode(bytes.subarray(4, 4 + headLength));
  const tail = new Uint8Array(bytes.subarray(4 + headLength)).buffer; // a copy, so it is aligned
  return JSON.parse(head, (_, value) =>
    value?.$array ? new ARRAYS[value.$array](tail, value.at, value.length) : value,
  );
}

/** Bulk data and the component that needs it may arrive in either order. @type {Map<string, {key: string}>} */
const bulks = new Map();
/** @type {Map<HTMLElement, Instance>} */
const mounted = new Map();

/** Returns the function that withdraws it. @param {string} owner @param {{key: string}} bulk */
export function offerBulk(owner, bulk) {
  bulks.set(owner, bulk);
  for (const instance of mounted.values()) if (instance.waiting) deliver(instance);
  return () => bulks.get(owner) === bulk && bulks.delete(owner);
}

/** @param {Instance} instance */
function deliver(instance) {
  const bulk = [...bulks.values()].find(({ key }) => key === instance.data.bulk);
  instance.waiting = Boolean(instance.data.bulk) && !bulk;
  if (!instance.waiting) instance.view.update({ ...bulk, ...instance.data, stale: isStale(instance) });
}

let lastEvent = 0;
/** @param {Instance} instance */
const isStale = ({ data }) => data.answers < lastEvent;

const PATIENCE = 600; // milliseconds
const MOST_TRIES = 3;

/**
 * Streamlit can lose an event that overtakes a run. So the latest event waits a moment for the
 * answer to the one before, and is sent again if the server falls idle without having answered.
 * @param {Instance} instance
 */
function post(instance) {
  const { outgoing, data, sent } = instance;
  clearTimeout(instance.timer);
  if (data.answers >= outgoing.event.at || outgoing.tries >= MOST_TRIES) return;
  const clear = !sent || data.answers >= sent.at || Date.now() - sent.time > PATIENCE;
  if (clear && (!outgoing.tries || document.querySelector("[data-test-script-state=notRunning]"))) {
    outgoing.tries++;
    instance.sent = { at: outgoing.event.at, time: Date.now() };
    instance.trigger("event", outgoing.event);
  }
  instance.timer = setTimeout(() => post(instance), 40);
}

/**
 * `create(root, send)` gives a view with `update(data)` and, if it needs one, `destroy()`.
 * `data.stale` is true while the server has yet to answer the latest event.
 * @param {(root: HTMLElement, send: (value: unknown) => void) => View} create
 * @returns {(mount: Mount) => () => void}
 */
export function component(create) {
  return ({ parentElement, data, setTriggerValue }) => {
    if (!mounted.has(parentElement)) {
      const root = element("div", { className: "cl-component" }, parentElement);
      /** @param {unknown} value */
      const send = (value) => {
        const instance = mounted.get(parentElement);
        if (!instance) return;
        lastEvent = Math.max(Date.now(), lastEvent + 1, instance.data.answers + 1);
        instance.outgoing = { event: { at: lastEvent, value }, tries: 0 };
        post(instance);
      };
      mounted.set(parentElement, { root, view: create(root, send) });
    }
    const own = unpack(data);
    const instance = Object.assign(mounted.get(parentElement), { data: own, trigger: setTriggerValue });
    deliver(instance);
    return () => {
      // Streamlit also cleans up after a call that newer data overtook while the script loaded.
      if (mounted.get(parentElement)?.data !== own) return;
      clearTimeout(instance.timer);
      instance.view.destroy?.();
      instance.root.remove();
      mounted.delete(parentElement);
      lastEvent = 0;
    };
  };
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {ParentNode} parent
 */
export function element(tag, properties = {}, parent = null) {
  const made = Object.assign(document.createElement(tag), properties);
  parent?.append(made);
  return made;
}

/** Await it, or a slow connection shows the component bare. @param {string} path */
export const styleSheet = (path) =>
  new Promise((onload) =>
    element("link", { rel: "stylesheet", href: import.meta.resolve(path), onload }, document.head),
  );

await styleSheet("./components.css");
