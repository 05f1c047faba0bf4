import { ChevronRight } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Link } from "wouter-preact";

export function Page(props: {
  title: string;
  /** The list that it is from, or only the name of its kind. */
  within?: { label: string; path?: string };
  badges?: ComponentChildren;
  summary?: ComponentChildren;
  /** It takes the height of the window, and its parts scroll. */
  fills?: boolean;
  children: ComponentChildren;
}): VNode {
  const { title, within } = props;
  useEffect(() => {
    document.title = `${title} · tend`;
  }, [title]);
  return (
    <div class={props.fills ? "page fills" : "page"}>
      <header class="page-head">
        <div class="page-title">
          {within && (
            <span class="crumb">
              {within.path ? <Link href={within.path}>{within.label}</Link> : within.label}
              <ChevronRight aria-hidden />
            </span>
          )}
          <h1>{title}</h1>
          {props.badges}
        </div>
        {props.summary && <p class="page-summary">{props.summary}</p>}
      </header>
      {props.children}
    </div>
  );
}

export function Section(props: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="section" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside && <div class="aside">{props.aside}</div>}
      </header>
      {props.children}
    </section>
  );
}

/** Named values, side by side or as rows. Those that are absent are left out. */
export function Facts(props: { of: Record<string, ComponentChildren>; asRows?: boolean }): VNode {
  const present = Object.entries(props.of).filter(([, value]) => Boolean(value) || value === 0);
  return (
    <dl class={props.asRows ? "fact-rows" : "facts card"}>
      {present.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Tags({ of }: { of: (string | number)[] }): VNode {
  return (
    <span class="tags">
      {of.map((tag) => (
        <span key={tag}>{tag}</span>
      ))}
    </span>
  );
}
