import type { Address } from "../api/objects.ts";

export interface Place extends Address {
  plural: string;
}

/** Reads `[/namespaces/NS]/PLURAL[/NAME]`. What is not there is empty. */
export function placeOf(path: string): Place {
  const segments = path.split("/").filter(Boolean);
  const isNamespaced = segments[0] === "namespaces" && segments.length > 2;
  const [plural = "", ...name] = segments.slice(isNamespaced ? 2 : 0);
  return { namespace: (isNamespaced && segments[1]) || "", plural, name: name.join("/") };
}
