// Draws nothing: hands its data to the component that names its key.
import { offerBulk, unpack } from "./bridge.js";

/** @param {import("./bridge.js").Mount} mount */
export default function ({ key, data }) {
  return offerBulk(key, unpack(data));
}
