// A container's first process. The kernel drops any signal that this has no handler for, so the
// program itself would not stop on SIGTERM.
import { chmodSync, existsSync } from "node:fs";
import type { Berth } from "../programs/berth.ts";
import { commandLineOf } from "../programs/runner.ts";
import { textIfThere } from "../system/text-files.ts";

/** These need nothing of an image, not even a shell. */
const STATIC_INITS = [
  "/usr/libexec/podman/catatonit",
  "/usr/bin/catatonit",
  "/usr/bin/tini-static",
];

/** Called as they are: `init -- PROGRAM...`. A signal ends `wait` early, with the program still there. */
const SCRIPT = `#!/bin/sh
shift
pass() { woken=1; kill -s "$1" "$!" 2> /dev/null; }
for signal in HUP INT QUIT TERM USR1 USR2; do trap "pass $signal" $signal; done
(trap - INT QUIT; exec "$@") &
woken=1
while [ "$woken" ]; do
  woken=
  wait $! 2> /dev/null
  status=$?
  [ $status -gt 128 ] || break
done
exit $status
`;

export function shellInit(berth: Berth): string {
  const path = berth.put("init", SCRIPT);
  chmodSync(path, 0o755);
  return path;
}

export function staticInit(): string | undefined {
  return STATIC_INITS.find((path) => existsSync(path));
}

/** Whether the first process has a child that is no longer a copy of itself. */
export function hasBegun(init: number): boolean {
  const own = commandLineOf(init).join("\0");
  const children = textIfThere(`/proc/${init}/task/${init}/children`);
  // Not every kernel lists them.
  if (children === undefined) return own !== "";
  const lines = (children.match(/\d+/g) ?? []).map((pid) => commandLineOf(Number(pid)).join("\0"));
  return own.includes("\0--\0") && lines.some((line) => line !== "" && line !== own);
}
