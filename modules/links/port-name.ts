import { digestOf } from "../../apis/digest.ts";

export const PORT_PREFIX = "tv-";

/** The host's end of the veth pair that leads to a namespace. */
export function portOf(namespace: string): string {
  return PORT_PREFIX + digestOf(namespace).slice(-12);
}
