// Filters live in the URL, so that a filtered view can be bookmarked.
import { ListFilter } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useSearchParams } from "wouter-preact";
import { StatusIcon } from "./status.tsx";
import { formatNumber } from "./words.ts";

type Changes = Record<string, string>;

/** An empty value takes a parameter away. */
export function useParameters(): [get: (name: string) => string, set: (changes: Changes) => void] {
  const [parameters, setParameters] = useSearchParams();
  const set = (changes: Changes): void => {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value === "") next.delete(name);
      else next.set(name, value);
    }
    setParameters(next, { replace: true });
  };
  return [(name) => parameters.get(name) ?? "", set];
}

export function useFilters(): { query: string; status: string } {
  const [get] = useParameters();
  return { query: get("q"), status: get("status") };
}

/** `statuses` has one for each thing that is listed, and `order` is that of their buttons. */
export function Filters(props: {
  label: string;
  statuses?: string[];
  order?: string[];
  children?: ComponentChildren;
}): VNode {
  const [get, set] = useParameters();
  const { statuses = [], order = [] } = props;
  const chosen = get("status");
  const choices = order
    .map((status) => ({ status, count: statuses.filter((it) => it === status).length }))
    .filter(({ status, count }) => count > 0 || status === chosen);
  return (
    <div class="toolbar">
      <label class="field">
        <ListFilter aria-hidden />
        <input
          type="search"
          data-filter
          aria-label={props.label}
          placeholder={props.label}
          spellcheck={false}
          value={get("q")}
          onInput={({ currentTarget }) => set({ q: currentTarget.value })}
        />
        <kbd aria-hidden>f</kbd>
      </label>
      {choices.length > 0 && (
        <div class="choices" role="group" aria-label="Status">
          <button aria-pressed={chosen === ""} onClick={() => set({ status: "" })}>
            all <b>{formatNumber(statuses.length)}</b>
          </button>
          {choices.map(({ status, count }) => (
            <button key={status} aria-pressed={chosen === status} onClick={() => set({ status })}>
              <StatusIcon of={status} /> {status} <b>{formatNumber(count)}</b>
            </button>
          ))}
        </div>
      )}
      {props.children}
    </div>
  );
}
