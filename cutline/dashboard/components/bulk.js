// Draws nothing: hands its data to the component that names its key.
import { offerBulk, unpack } from "./bridge.js";

export default function ({ key, data }) {
  return offerBulk(key, unpack(data));
}
