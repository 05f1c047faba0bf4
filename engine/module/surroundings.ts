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

/** Every program gets the variables. Each module decides which of its work is the user's. */
export function surrounded(host: Host, surroundings: Surroundings | undefined): Host {
  if (!surroundings) return host;
  return {
    ...host,
    get deadline() {
      return host.deadline;
    },
    surroundings,
    run: (request) => host.run({ ...request, env: { ...surroundings.env, ...request.env } }),
  };
}

/** The same request as that user's, with that user's groups and home. */
export function requestAs(user: User, request: ProcessRequest, host: Host): ProcessRequest {
  const { name, uid, gid, home } = user;
  const prefix = uid === process.geteuid?.() ? [] : becoming(uid, gid);
  const env = { HOME: home, USER: name, LOGNAME: name, ...host.surroundings?.env, ...request.env };
  return { ...request, argv: [...prefix, ...request.argv], env };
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
