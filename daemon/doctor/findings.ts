// What is wrong with a node or the store, and what to do about it.
import type { Finding } from "../../apis/findings.ts";
import { MiB } from "../../apis/limits.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { describeFilling, isFilling, MAKE_ROOM } from "../store/quota.ts";
import type { StoreStatus } from "../store/store.ts";
import { countOf } from "../voters/quorum.ts";
import type { Checkup } from "./checkup.ts";

const SKEW_MS = { warning: 2000, error: 60_000 };
const FREE_BYTES = { warning: 1024 * MiB, error: 128 * MiB };
const PACKAGE_MANAGERS = ["apt-get", "dnf", "pkcon"];

export interface Expectations {
  certificateLifeMs: number;
  needsEtcd: boolean;
  needsGit: boolean;
}

export function finding(
  severity: Finding["severity"],
  check: Finding["check"],
  message: string,
  remedy: string,
): Finding {
  return { check, severity, message, remedy };
}

/** The answer was made between the two times, by the clock of the peer that asked. */
export function ofClock(
  { now }: Checkup,
  [askedAt, answeredAt]: [number, number],
  asker: string,
): Finding[] {
  const skewMs = Math.max(askedAt - now, now - answeredAt);
  if (skewMs < SKEW_MS.warning) return [];
  const amount = formatDuration(Math.round(skewMs / 1000) * 1000);
  return [
    finding(
      skewMs < SKEW_MS.error ? "warning" : "error",
      "clock",
      `its clock is ${amount} ${now < askedAt ? "behind" : "ahead of"} that of ${asker}`,
      'Turn on time synchronization on both, as with "timedatectl set-ntp true".',
    ),
  ];
}

export function ofHost(checkup: Checkup, expected: Expectations): Finding[] {
  const ports = checkup.unreachable.map((endpoint) =>
    finding(
      "error",
      "ports",
      `it cannot connect to ${endpoint}`,
      "Start the control peer there, or open that TCP port to this node.",
    ),
  );
  const taken = (checkup.isControl ? checkup.takenPorts : []).map((port) =>
    finding(
      "error",
      "ports",
      `its port ${port} is in use, or its address is not this host's`,
      "Free that port, and check the address in node.json.",
    ),
  );
  return [
    ...ports,
    ...taken,
    ...ofCertificate(checkup.certificateExpiresAt, expected.certificateLifeMs),
    ...ofDisk(checkup),
    ...ofPrograms(checkup, expected),
  ];
}

/** A node that runs renews long before half of the time is left. */
export function ofCertificate(expiresAt: number, lifeMs: number): Finding[] {
  // A node that has never been heard from has not said.
  if (Number.isNaN(expiresAt)) return [];
  const when = new Date(expiresAt).toISOString();
  if (expiresAt <= Date.now()) {
    const remedy =
      'A control peer renews when it starts. Let a worker back in with "tend invite --node NAME".';
    return [finding("error", "certificates", `its certificate expired at ${when}`, remedy)];
  }
  if (expiresAt - Date.now() >= lifeMs / 2) return [];
  const message = `its certificate is overdue for renewal, and expires at ${when}`;
  return [
    finding(
      "warning",
      "certificates",
      message,
      "Have its daemon run and reach a control peer before then.",
    ),
  ];
}

export function ofStore(status: StoreStatus, isOwn: boolean): Finding[] {
  const { voters, silent, margin } = countOf(status);
  const findings: Finding[] = [];
  if (status.isFull)
    findings.push(finding("error", "disk", "the store is full, and refuses writes", MAKE_ROOM));
  else if (isFilling(status))
    findings.push(finding("warning", "disk", describeFilling(status), MAKE_ROOM));

  if (!status.hasQuorum && !status.isFull) {
    const message = `quorum is lost${silent.length > 0 ? `, as ${silent.join(", ")} do not answer` : ""}`;
    const remedy =
      'Bring them back. If they are gone for good, rebuild with "tend restore FILE --as NODE".';
    return [...findings, finding("error", "quorum", message, remedy)];
  }
  for (const name of silent) {
    const message = `the voter ${name} does not answer${margin === 0 ? ", and one more would lose quorum" : ""}`;
    findings.push(
      finding("error", "quorum", message, `Bring it back, or use "tend node replace ${name} NEW".`),
    );
  }
  if (isOwn && voters % 2 === 0) {
    const message = `${voters} voters survive no more failures than ${voters - 1}`;
    findings.push(
      finding(
        "warning",
        "quorum",
        message,
        'Use "tend node promote" on one more, or "demote" on one.',
      ),
    );
  }
  return findings;
}

function ofDisk({ disk: { folder, freeBytes } }: Checkup): Finding[] {
  if (freeBytes >= FREE_BYTES.warning) return [];
  const severity = freeBytes < FREE_BYTES.error ? "error" : "warning";
  const message = `${folder} has only ${Math.floor(freeBytes / MiB)} MiB free`;
  return [
    finding(
      severity,
      "disk",
      message,
      "Make room there: no step runs unless it can be journalled.",
    ),
  ];
}

function ofPrograms({ missingPrograms, isControl }: Checkup, expected: Expectations): Finding[] {
  const lacks = (program: string): boolean => missingPrograms.includes(program);
  const wanted: [isMissing: boolean, Finding["severity"], what: string, use: string][] = [
    [isControl && expected.needsEtcd && lacks("etcd"), "error", "etcd 3.4 or later", "to start"],
    [isControl && lacks("git"), expected.needsGit ? "error" : "warning", "git", "for Repositories"],
    [isControl && lacks("ssh"), "warning", "ssh", "for Repositories over SSH"],
    [lacks("systemctl"), "warning", "systemctl", "for service steps"],
    [PACKAGE_MANAGERS.every(lacks), "warning", "apt-get, dnf or pkcon", "for package steps"],
  ];
  return wanted
    .filter(([isMissing]) => isMissing)
    .map(([, severity, what, use]) =>
      finding(
        severity,
        "programs",
        `it has no ${what}, which it needs ${use}`,
        "Install that, on the daemon's PATH.",
      ),
    );
}
