import { Lock, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Redirect, useLocation } from "wouter-preact";
import type { Identity } from "../api/session.ts";
import { Page } from "../parts/page.tsx";
import { Empty, Notice } from "../parts/states.tsx";
import { ObjectPage } from "../views/objects/page.tsx";
import { SearchPage } from "../views/search.tsx";
import { ConnectionBanner } from "./connection.tsx";
import { Help } from "./help.tsx";
import { useNamespace } from "./namespace.tsx";
import { placeOf, type Place } from "./place.ts";
import { SECTIONS } from "./sections.ts";
import { useShortcuts } from "./shortcuts.ts";
import { Sidebar } from "./sidebar.tsx";

export function Shell({ identity }: { identity: Identity }): VNode {
  const [path] = useLocation();
  const place = placeOf(path);
  const choice = useNamespace(identity, place);
  const [isHelping, setHelping] = useState(false);
  const main = useRef<HTMLElement>(null);
  useShortcuts(choice.namespace, () => setHelping(true));
  useLayoutEffect(() => {
    main.current?.scrollTo(0, 0);
    // What had the focus has mostly gone with the last page. The picker and the search field stay.
    if (!document.activeElement?.matches("select, input")) main.current?.focus();
  }, [path]);

  return (
    <div class="shell">
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Sidebar identity={identity} place={place} choice={choice} onHelp={() => setHelping(true)} />
      <div class="stage">
        <ConnectionBanner />
        <main ref={main} tabIndex={-1}>
          {identity.grants.length > 0 ? (
            <View key={path} place={place} namespace={choice.namespace} />
          ) : (
            <Empty icon={Lock} title={`${identity.user} has no role yet`}>
              Ask an administrator for a RoleBinding, and then reload this page.
            </Empty>
          )}
        </main>
      </div>
      {isHelping && <Help onClose={() => setHelping(false)} />}
    </div>
  );
}

function View({ place, namespace }: { place: Place; namespace: string }): VNode {
  const [bug] = useErrorBoundary(reportError) as [unknown, unknown];
  const section = SECTIONS.find(({ plural }) => plural === place.plural);
  if (bug) {
    const message = `This view has run into a bug: ${bug instanceof Error ? bug.message : ""}`;
    return (
      <Page title="Something broke">
        <Notice problem={{ message, remedy: 'Please report it. "tend get" shows the same.' }} />
      </Page>
    );
  }
  if (place.plural === "") return <Redirect href="/nodes" replace />;
  if (place.plural === "search") return <SearchPage />;
  if (place.name !== "")
    return section?.Page ? <section.Page {...place} /> : <ObjectPage {...place} />;
  if (section) return <section.List namespace={namespace} />;
  return (
    <Page title="Not found">
      <Empty icon={SearchX} title="There is no such page">
        Search finds objects of every kind.
      </Empty>
    </Page>
  );
}
