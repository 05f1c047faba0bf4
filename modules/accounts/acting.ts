// The user on whose behalf a step acts, by its `runAs`.
import { requestAs } from "../../engine/module/index.ts";
import type { Host, ProcessRequest, ProcessResult, User } from "../../engine/module/index.ts";
import { findUser } from "./lookup.ts";

/** Undefined where that is tend's own user. */
export async function actingUser(host: Host): Promise<User | undefined> {
  const runAs = host.surroundings?.runAs;
  const user = runAs === undefined ? undefined : await findUser(runAs, host);
  return user && user.uid !== process.geteuid?.() ? user : undefined;
}

/** Runs a program that the step's author named: as this user, or else as the step's. */
export async function runAsUser(
  name: string | undefined,
  request: ProcessRequest,
  host: Host,
): Promise<ProcessResult> {
  const chosen = name ?? host.surroundings?.runAs;
  if (chosen === undefined) return host.run(request);
  return host.run(requestAs(await findUser(chosen, host), request, host));
}
