import { namesOnHost } from "../paths/kind.ts";
import { textIfThere } from "../system/text-files.ts";

/** Says that a user is at work, as `userdel` would, but before its home has been taken away. */
export function objectIfBusy(uid: number): string | undefined {
  const isTheirs = (pid: string): boolean =>
    textIfThere(`/proc/${pid}/status`)?.includes(`\nUid:\t${uid}\t`) ?? false;
  const pid = namesOnHost("/proc").find((name) => /^\d+$/.test(name) && isTheirs(name));
  return pid === undefined ? undefined : `process ${pid} still runs as that user`;
}
