// Whether what the page shows is current.
import type { VNode } from "preact";
import type { ClusterStatus } from "../../apis/rpc/status.ts";
import { interruptions } from "../api/persevere.ts";
import { useAnswer } from "../api/use-remote.ts";
import { Status, StatusIcon } from "../parts/status.tsx";
import { sentence } from "../parts/words.ts";

const REFRESH_MS = 10_000;

export function ConnectionBanner(): VNode {
  const [failure] = interruptions.value.values();
  return (
    <div role="status">
      {failure && (
        <p class="banner">
          <StatusIcon of="running" />
          <b>Reconnecting.</b> {sentence(failure.message)} What you see may be out of date.
        </p>
      )}
    </div>
  );
}

export function ClusterState(): VNode {
  const { value } = useAnswer<ClusterStatus>("/status", { everyMs: REFRESH_MS });
  const [status, label] = verdictOn(value);
  return (
    <div class="cluster">
      <Status of={status} label={label} />
      {value && (
        <p>
          Through {value.answeredBy}, version {value.version}
        </p>
      )}
    </div>
  );
}

function verdictOn(cluster: ClusterStatus | undefined): [status: string, label: string] {
  if (cluster && !cluster.store?.hasQuorum) return ["failed", "No quorum"];
  if (interruptions.value.size > 0) return ["unreachable", "Out of touch"];
  if (!cluster) return ["pending", "Connecting"];
  return cluster.leader ? ["alive", `Live, led by ${cluster.leader}`] : ["suspect", "No leader"];
}
