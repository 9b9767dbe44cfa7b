// What the components on a page tell each other while the pointer is down, with no server.

class Channel {
  listeners = new Set();

  publish(value) {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }

  // Returns the function that unsubscribes.
  subscribe(listener) {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

// The clusters to show: { rows, labels, slots, sizes, noise, centres?, names? }.
// `rows` is the key of the plotted rows and `labels` has one entry for each, 0 for noise.
// The other lists run over clusters 1 to k; a slot is a place in the palette.
export const grouping = new Channel();

// The tuned setting under the pointer: { index, held }, the index being among the swept values.
export const tuning = new Channel();
