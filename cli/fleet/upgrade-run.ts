// The Run that moves one node to another release. It is ordinary steps, so it needs no SSH, heeds
// the disruption budgets, and is resumed by the new daemon.
import { digestOf } from "../../apis/digest.ts";
import { generatedName, SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { Verbatim } from "../../apis/values/value.ts";
import type { Submission } from "../../client/client.ts";
import { quote } from "../shell-words.ts";
import { CURRENT, releaseFolder, ROOT, switching, unpacking } from "./layout.ts";
import type { Package } from "./package.ts";

/** The first step, before which nothing has been changed. */
export const INSTALLATION_CHECK = "check the installation";
const SOURCE = "package.tar.gz";
const ARCHIVE = `${ROOT}/${SOURCE}`;
const PREVIOUS = `${ROOT}/previous`;
const GUARD = "tend-rollback";
const DISARMING = `systemctl stop ${GUARD}.timer 2> /dev/null || true`;

/** If the new daemon has not taken the run up within `patienceMs`, systemd goes back to the old. */
export function upgradeRun(
  node: string,
  { release, archive }: Package,
  patienceMs: number,
): Submission {
  const folder = quote(releaseFolder(release));
  const rollback = `${switching(`"$(readlink ${PREVIOUS})"`)}; systemctl restart --no-block tend`;
  const steps = [
    script(
      INSTALLATION_CHECK,
      `test -L ${CURRENT} || { echo 'tend was not installed by "tend bootstrap" or "tend node add"' >&2; exit 1; }`,
      true,
    ),
    { name: "copy the package", file: { path: ARCHIVE, source: SOURCE, mode: "0600" } },
    script("unpack it, and try it", `${unpacking(release, ARCHIVE)}\nrm ${ARCHIVE}`),
    script(
      "switch to it",
      `${DISARMING}
[ "$(readlink ${CURRENT})" = ${folder} ] || ln -sfn "$(readlink ${CURRENT})" ${PREVIOUS}
printf '%s\\n' ${quote(rollback)} > ${ROOT}/rollback
systemd-run --quiet --collect --unit ${GUARD} --on-active=${Math.ceil(patienceMs)}ms --timer-property=AccuracySec=1s --timer-property=RemainAfterElapse=no /bin/sh ${ROOT}/rollback
${switching(folder)}`,
    ),
    { name: "restart", service: { name: "tend", action: "restart" }, ignoreErrors: true },
    script(
      "keep it",
      `${DISARMING}
[ "$(readlink ${CURRENT})" = ${folder} ] || { echo 'the new daemon did not come up, so the old one is back' >&2; exit 1; }
for old in ${ROOT}/releases/*; do
  [ "$old" = ${folder} ] || [ "$old" = "$(readlink ${PREVIOUS})" ] || rm -rf "$old"
done`,
    ),
  ];
  const digest = digestOf(archive);
  const run = {
    kind: "Run",
    metadata: {
      name: generatedName("upgrade"),
      namespace: SYSTEM_NAMESPACE,
      labels: {},
      annotations: {},
    },
    spec: mapFromPlain({ taskBook: "upgrade", target: { nodes: [node] }, steps }),
    files: { [SOURCE]: digest },
  };
  return { objects: [run], contents: new Map([[digest, archive]]) };
}

function script(name: string, text: string, readOnly?: boolean): object {
  return { name, command: { argv: ["sh", "-ec", new Verbatim(`umask 022\n${text}`)], readOnly } };
}
