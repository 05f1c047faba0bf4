import type { Settings, Step } from "../../compile/model.ts";
import { whenReady } from "../../not-yet.ts";
import { tryRendering } from "../label.ts";
import type { Scope } from "../scope.ts";

/** A step's own `timeout` also limits each of its waits for other nodes. */
export function timeLimitOf({ settings }: Step, scope: Scope): Promise<Settings["timeout"]> {
  return whenReady(() => tryRendering(settings, "timeout", scope) as Settings["timeout"]);
}
