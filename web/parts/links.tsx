import { ArrowUpRight, GitCommitHorizontal } from "lucide-preact";
import type { VNode } from "preact";
import { Link } from "wouter-preact";
import { pathOf, pathTo, type Stored, type Word } from "../api/objects.ts";
import { None } from "./time.tsx";

/** A row's own link, which the keyboard steps to. */
export function NameLink({ to }: { to: Pick<Stored, "kind" | "metadata"> }): VNode {
  return (
    <Link href={pathTo(to)} class="name" data-item>
      {to.metadata.name}
    </Link>
  );
}

export function ObjectLink(props: { plural: string; namespace?: string; name?: Word }): VNode {
  if (props.name === undefined) return <None />;
  const name = String(props.name);
  return <Link href={pathOf(props.plural, { namespace: props.namespace, name })}>{name}</Link>;
}

/** Anything but HTTP stays text. */
export function OuterLink({ to }: { to: string }): VNode {
  if (!/^https?:\/\//i.test(to) || !URL.canParse(to)) return <span>{to}</span>;
  return (
    <a href={to} target="_blank" rel="noopener noreferrer" class="outer">
      {to}
      <ArrowUpRight aria-hidden />
    </a>
  );
}

/** `repository` is as `namespace/name`. */
export function Commit({ repository, commit }: { repository?: string; commit?: string }): VNode {
  if (repository === undefined) return <None />;
  const [namespace, name] = repository.split("/");
  return (
    <Link href={pathOf("repositories", { namespace, name })} class="commit" title={commit}>
      <GitCommitHorizontal aria-hidden />
      {name} {commit === undefined ? "(changed by hand)" : <code>{commit.slice(0, 7)}</code>}
    </Link>
  );
}
