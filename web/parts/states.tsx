// What stands in for content that is not there.
import { CloudOff, Lock, SearchX, TriangleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import type { Explanation, Failure } from "../api/http.ts";
import type { Remote } from "../api/use-remote.ts";
import { sentence } from "./words.ts";

export function Await<Value>(props: {
  remote: Remote<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  const { value, failure } = props.remote;
  if (value !== undefined) return <>{props.children(value)}</>;
  return failure ? <Failed failure={failure} /> : <Loading />;
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <div />
      <div />
      <div />
    </div>
  );
}

export function Empty(props: {
  icon: LucideIcon;
  title: string;
  command?: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <props.icon aria-hidden />
      <h2>{props.title}</h2>
      {props.children && <p>{props.children}</p>}
      {props.command && <code>{props.command}</code>}
    </div>
  );
}

export function NoMatch(): VNode {
  return (
    <Empty icon={SearchX} title="Nothing matches">
      Try fewer words, or another filter.
    </Empty>
  );
}

export function Failed({ failure }: { failure: Failure }): VNode {
  const [icon, title] = headlineOf(failure);
  const remedy = failure.status === 403 ? "Pick another namespace, or ask for a role." : undefined;
  return (
    <div role="alert">
      <Empty icon={icon} title={title}>
        {sentence(failure.message)} {remedy ?? failure.remedy}
      </Empty>
    </div>
  );
}

function headlineOf({ status, isPassing }: Failure): [LucideIcon, string] {
  if (status === 403) return [Lock, "You may not see this"];
  if (status === 404) return [SearchX, "Not found"];
  return isPassing ? [CloudOff, "Waiting for the cluster"] : [TriangleAlert, "That did not work"];
}

export function Notice(props: {
  problem: Partial<Explanation> & { at?: { file: string; line: number } };
  tone?: "bad" | "warn";
}): VNode {
  const { message = "", remedy, at } = props.problem;
  return (
    <div class={`notice ${props.tone ?? "bad"}`}>
      <TriangleAlert aria-hidden />
      <div>
        {at && <code>{`${at.file}:${at.line}`}</code>}
        <p>{message}</p>
        {remedy && <p class="muted">{remedy}</p>}
      </div>
    </div>
  );
}
