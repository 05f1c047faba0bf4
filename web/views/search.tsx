import { Search, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SearchHit } from "../../apis/generated/tend/v1alpha/catalog_pb.ts";
import { withQuery } from "../api/http.ts";
import { useAnswer, useSteady } from "../api/use-remote.ts";
import { useParameters } from "../parts/filters.tsx";
import { NameLink } from "../parts/links.tsx";
import { Page, Tags } from "../parts/page.tsx";
import { Await, Empty } from "../parts/states.tsx";
import { Table } from "../parts/table.tsx";
import { None } from "../parts/time.tsx";
import { counted } from "../parts/words.ts";

const TYPING_PAUSE_MS = 120;
const MOST_HITS = "100";

interface Hits {
  items: SearchHit[];
  total: number;
}

export function SearchPage(): VNode {
  const [get, set] = useParameters();
  const typed = get("q");
  const [query, setQuery] = useState(typed.trim());
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const path = query === "" ? undefined : withQuery("/search", { q: query, limit: MOST_HITS });
  const remote = useSteady(useAnswer<Hits>(path));
  return (
    <Page title="Search">
      <label class="field large">
        <Search aria-hidden />
        <input
          ref={field}
          type="search"
          data-filter
          aria-label="Search"
          placeholder="A name, tag, label, description or endpoint"
          spellcheck={false}
          value={typed}
          onInput={({ currentTarget }) => set({ q: currentTarget.value })}
        />
      </label>
      {query === "" ? (
        <Empty icon={Search} title="Find anything that tend has made">
          It looks at every kind, in every namespace that you may read.
        </Empty>
      ) : (
        <Await remote={remote}>{(hits) => <Results {...hits} query={query} />}</Await>
      )}
    </Page>
  );
}

function Results({ items, total, query }: Hits & { query: string }): VNode {
  if (items.length === 0) {
    return (
      <Empty icon={SearchX} title="Nothing found">
        Each word has to occur. Try fewer, or a part of one.
      </Empty>
    );
  }
  return (
    <>
      <p class="muted" role="status">
        {total > items.length && `The best ${items.length} of `}
        {counted(total, "result")}
      </p>
      <Table
        rows={items}
        keyOf={({ kind, namespace, name }) => `${kind}/${namespace}/${name}`}
        columns={[
          { title: "Name", cell: (hit) => <NameLink to={{ kind: hit.kind, metadata: hit }} /> },
          { title: "Kind", cell: ({ kind }) => <Tags of={[kind]} /> },
          {
            title: "Namespace",
            cell: ({ namespace }) => <span class="muted">{namespace || <None />}</span>,
          },
          { title: "Match", fit: "wide", cell: (hit) => <Match hit={hit} query={query} /> },
        ]}
      />
    </>
  );
}

function Match({ hit, query }: { hit: SearchHit; query: string }): VNode {
  const words = query.split(/\s+/).map((it) => it.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = hit.excerpt.split(new RegExp(`(${words.join("|")})`, "i"));
  return (
    <span class="clamped">
      <span class="muted">{hit.field}: </span>
      {pieces.map((piece, index) => (index % 2 === 1 ? <mark key={index}>{piece}</mark> : piece))}
      {hit.field === "name" && hit.description && <span class="muted"> · {hit.description}</span>}
    </span>
  );
}
