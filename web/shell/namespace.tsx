import { ChevronsUpDown } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "wouter-preact";
import { compareNames, pathOf, type Stored } from "../api/objects.ts";
import type { Identity } from "../api/session.ts";
import { useAnswer } from "../api/use-remote.ts";
import type { Place } from "./place.ts";
import { SECTIONS } from "./sections.ts";

const REFRESH_MS = 30_000;

export interface NamespaceChoice {
  /** Empty for all that the user may read. */
  namespace: string;
  readable: string[];
  choose: (namespace: string) => void;
}

/** A list's URL says which namespace it is of. Other pages keep the last choice for the links. */
export function useNamespace({ grants }: Identity, place: Place): NamespaceChoice {
  const [, navigate] = useLocation();
  const isWide = grants.some(({ namespace }) => !namespace);
  const all = useAnswer<{ items: Stored[] }>(isWide ? "/namespaces" : undefined, {
    everyMs: REFRESH_MS,
  });
  const names = isWide
    ? (all.value?.items ?? []).map(({ metadata }) => metadata.name)
    : grants.map(({ namespace }) => namespace);
  const readable = [...new Set(names)].sort(compareNames);
  const only = !isWide && readable.length === 1 ? readable[0] : undefined;

  const [last, setLast] = useState(place.namespace);
  const section = SECTIONS.find(({ plural, isGlobal }) => plural === place.plural && !isGlobal);
  const isStated = section !== undefined && (place.name === "" || last !== "");
  if (isStated && last !== place.namespace) setLast(place.namespace);

  const choose = (namespace: string): void => {
    setLast(namespace);
    const query = place.name === "" ? location.search : "";
    if (section) navigate(pathOf(section.plural, { namespace }) + query);
  };
  return { namespace: (isStated ? place.namespace : last) || (only ?? ""), readable, choose };
}

export function NamespacePicker({ namespace, readable, choose }: NamespaceChoice): VNode {
  const names = new Set([...readable, namespace].filter(Boolean));
  return (
    <label class="picker">
      <span>Namespace</span>
      <select
        aria-label="Namespace"
        data-namespace
        value={namespace}
        onChange={({ currentTarget }) => choose(currentTarget.value)}
      >
        {readable.length !== 1 && <option value="">All namespaces</option>}
        {[...names].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <ChevronsUpDown aria-hidden />
    </label>
  );
}
