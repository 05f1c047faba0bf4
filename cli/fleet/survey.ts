// What a host is, and what it has of tend, before anything is done to it.
import { machine, type } from "node:os";
import { Problem } from "../../apis/problem.ts";
import type { NodeSettings } from "../../daemon/home/settings.ts";
import { parseRecord } from "../../daemon/state/records.ts";
import { CURRENT, DATA_FOLDER, ROOT } from "./layout.ts";
import type { Remote } from "./ssh.ts";

const OLDEST = { node: [20, 19], etcd: [3, 4] } as const;

/** Each answer is marked, since a login script may print too. */
const SCRIPT = `say() { printf '\\ntend:%s=%s\\n' "$1" "$2"; }
say machine "$(uname -s) $(uname -m)"
say name "$(uname -n)"
say connection "$1"
[ ! -d /run/systemd/system ] || say systemd yes
for program in node etcd git tar gzip; do say $program "$(command -v $program)"; done
for program in node etcd; do
  export ETCD_UNSUPPORTED_ARCH=arm64
  say $program-version "$($program --version 2> /dev/null | head -n 1)"
  say own-$program-version "$(${ROOT}/$program --version 2> /dev/null | head -n 1)"
done
say release "$(cat ${CURRENT}/RELEASE 2> /dev/null)"
[ ! -e ${DATA_FOLDER}/node.json ] || say settings "$(tr -d '\\n' < ${DATA_FOLDER}/node.json)"`;

export interface Survey {
  name: string;
  /** The one that ssh came in on. */
  address: string;
  /** Where it has one that is new enough: tend's `own`, or the path of the system's. */
  programs: Record<"node" | "etcd", string | undefined>;
  hasGit: boolean;
  release: string | undefined;
  /** If it is a node already. */
  settings: NodeSettings | undefined;
}

export const OWN = "own";

/** Throws if this copy of tend cannot run there. */
export async function survey(remote: Remote, { isLeaving = false } = {}): Promise<Survey> {
  const printed = await remote.run("look around", SCRIPT);
  const answers = new Map(
    [...printed.matchAll(/^tend:([\w-]+)=(.+)$/gm)].map(([, key, value]) => [key, value]),
  );
  if (!isLeaving) requireFit(remote, answers);
  const usable = (program: keyof typeof OLDEST): string | undefined => {
    if (isNewEnough(answers.get(`own-${program}-version`), OLDEST[program])) return OWN;
    return isNewEnough(answers.get(`${program}-version`), OLDEST[program])
      ? answers.get(program)
      : undefined;
  };
  const settings = answers.get("settings");
  return {
    name: answers.get("name")?.split(".")[0] ?? "",
    address: answers.get("connection")?.split(" ")[2] ?? "",
    programs: { node: usable("node"), etcd: usable("etcd") },
    hasGit: answers.has("git"),
    release: answers.get("release"),
    settings: settings === undefined ? undefined : parseRecord<NodeSettings>(settings),
  };
}

function requireFit(
  { destination }: Remote,
  answers: Map<string | undefined, string | undefined>,
): void {
  const refuse = (reason: string, remedy: string): never => {
    throw new Problem({ code: "Environment", message: `${destination} ${reason}`, remedy });
  };
  if (answers.get("machine") !== `Linux ${machine()}` || type() !== "Linux") {
    refuse(
      `is ${answers.get("machine") ?? "unknown"}, and this copy of tend is for ${type()} ${machine()}`,
      "Run this from a machine of its kind.",
    );
  }
  if (!answers.has("systemd"))
    refuse("does not run systemd", 'Install tend there by hand, and use "tend join".');
  const missing = ["tar", "gzip"].find((program) => !answers.has(program));
  if (missing) refuse(`has no ${missing}`, "Install it there.");
}

function isNewEnough(
  version: string | undefined,
  [major, minor]: readonly [number, number],
): boolean {
  const [own = 0, lesser = 0] =
    /(\d+)\.(\d+)/
      .exec(version ?? "")
      ?.slice(1)
      .map(Number) ?? [];
  return own > major || (own === major && lesser >= minor);
}
