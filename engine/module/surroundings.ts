// A step's `env` and `runAs`, as modules meet them.
import { existsSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import type { Host, ProcessRequest, Surroundings } from "./host.ts";

export interface User {
  name: string;
  uid: number;
  gid: number;
  home: string;
}

/** These have any program load code, and so would have setpriv do it while that is still root. */
const LOADING = /^(?:LD_\w+|GCONV_PATH|GLIBC_TUNABLES|LOCPATH|NLSPATH)$/;

/**
 * Each module decides which of its programs are the user's, by `requestAs`. Variables that are meant
 * for another user may name that user's files, so a program that stays tend's own gets only proxies.
 */
export function surrounded(host: Host, surroundings: Surroundings | undefined): Host {
  if (!surroundings) return host;
  const { env, runAs = "root" } = surroundings;
  const isOwn = runAs === "root" || runAs === String(process.geteuid?.());
  const shared = isOwn ? env : picked(env, /_proxy$/i);
  return {
    ...host,
    get deadline() {
      return host.deadline;
    },
    surroundings,
    run: (request) => host.run({ ...request, env: { ...shared, ...request.env } }),
  };
}

function picked(env: Record<string, string>, names: RegExp): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.test(name)));
}

/** The same request as that user's, with that user's groups and home. */
export function requestAs(user: User, request: ProcessRequest, host: Host): ProcessRequest {
  const { name, uid, gid, home } = user;
  const env = { HOME: home, USER: name, LOGNAME: name, ...host.surroundings?.env, ...request.env };
  if (uid === process.geteuid?.()) return { ...request, env };

  const late = Object.entries(picked(env, LOADING));
  const setting = late.length > 0 ? ["/usr/bin/env", ...late.map((it) => it.join("="))] : [];
  return {
    ...request,
    argv: [...becoming(uid, gid), ...setting, ...request.argv],
    env: { ...env, ...Object.fromEntries(late.map(([variable]) => [variable, ""])) },
  };
}

/** Node can change a child's user, but cannot give it that user's other groups. */
export function becoming(uid: number, gid: number): string[] {
  const setpriv = ["/usr/bin/setpriv", "/bin/setpriv"].find((path) => existsSync(path));
  if (setpriv) return [setpriv, `--reuid=${uid}`, `--regid=${gid}`, "--init-groups", "--"];
  throw new Problem({
    code: "Environment",
    message: "running a command as another user needs setpriv, which this host lacks",
    remedy: "Install util-linux.",
  });
}

/** As the host has the account now. A built-in module asks `findUser`, which knows of a plan. */
export async function userOnHost(nameOrId: string, host: Host): Promise<User> {
  const { rc, stdout } = await host.run({ argv: ["/usr/bin/getent", "--", "passwd", nameOrId] });
  const [name = "", , uid, gid, , home = "/"] = stdout.trim().split(":");
  if (rc === 0) return { name, uid: Number(uid), gid: Number(gid), home };
  throw new Problem({
    code: "NotFound",
    message: `there is no user "${nameOrId}"`,
    remedy: "Create it in an earlier step, or correct the name.",
  });
}
