// What the components on a page tell each other while the pointer is down, with no server.

/** @template T */
class Channel {
  /** @type {Set<(value: T) => void>} */
  listeners = new Set();

  /** @param {T} value */
  publish(value) {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }

  /** Returns the function that unsubscribes. @param {(value: T) => void} listener */
  subscribe(listener) {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

/**
 * @typedef {object} Grouping Lists other than `labels` run over clusters 1 to k.
 * @property {string} rows the key of the plotted rows
 * @property {Int32Array} labels one for each plotted row, 0 for noise
 * @property {ArrayLike<number>} slots places in the palette
 * @property {ArrayLike<number>} sizes
 * @property {ArrayLike<number> | null} [shares] by weight, if the rows are weighted
 * @property {number} noise
 * @property {{x: Float64Array, y: Float64Array}} [centres]
 * @property {string[]} [names]
 * @property {string} [noiseName]
 */

/** The clusters to show. @type {Channel<Grouping>} */
export const grouping = new Channel();

/**
 * The tuned setting under the pointer, by its index among the swept values.
 * @type {Channel<{index: number, held: boolean}>}
 */
export const tuning = new Channel();
