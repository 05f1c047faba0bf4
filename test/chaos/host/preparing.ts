// What a host is given before its first boot.
import { readFileSync } from "node:fs";
import { PROGRAM_FOLDER } from "../../../cli/dev/host/program.ts";
import { DATA_FOLDER, UNIT_NAME, type HostNode } from "../../../cli/dev/isolated/host-node.ts";

/** On the host's own disk, which outlasts a power cut and is never filled. */
export const WORK_FOLDER = "/var/lib/chaos";
export const SKEW_FILE = `${WORK_FOLDER}/skew`;

/** `variant` is a program to run as the daemon in place of the built one. */
export function prepareHost({ host: { disk } }: HostNode, variant: string | undefined) {
  const clock = `${WORK_FOLDER}/skewed-clock.cjs`;
  disk.write(clock, readFileSync(new URL("skewed-clock.cjs", import.meta.url), "utf8"));
  disk.write(SKEW_FILE, "0");
  const program = variant ? `${WORK_FOLDER}/variant.cjs` : `${PROGRAM_FOLDER}/dist/tend.cjs`;
  if (variant) disk.write(program, variant);
  disk.write(
    `/etc/systemd/system/${UNIT_NAME}.d/chaos.conf`,
    `[Unit]
StartLimitIntervalSec=0

[Service]
ExecStart=
ExecStart=${process.execPath} --require ${clock} ${program} daemon --data-dir ${DATA_FOLDER}
`,
  );
}
