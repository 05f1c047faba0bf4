// The groups that update-alternatives keeps. Debian's and Red Hat's record them alike.
import type { ResourceKind } from "../../engine/module/index.ts";
import { readPath } from "../paths/state.ts";
import { textIfThere } from "./text-files.ts";
import { runTool } from "./tools.ts";

const RECORDS = ["/var/lib/dpkg/alternatives", "/var/lib/alternatives"];

export interface Candidate {
  link: string;
  priority: number;
  /** The links that follow the main one, such as a manual page's. */
  followers: [link: string, name: string, path: string][];
}

export interface Selection {
  isAutomatic: boolean;
  path: string;
}

interface Group {
  link: string;
  isAutomatic: boolean;
  candidates: Map<string, Candidate>;
}

/** Its id is the group's name and the candidate's path, run together. */
export const CANDIDATE: ResourceKind<Candidate> = {
  name: "alternative",
  read(id) {
    const [name, path] = partsOf(id);
    return readGroup(name)?.candidates.get(path) ?? null;
  },
  async write({ id, after }, host) {
    const followers = after?.followers.flatMap((words) => ["--slave", ...words]) ?? [];
    const words = after
      ? ["--install", after.link, ...partsOf(id), String(after.priority), ...followers]
      : ["--remove", ...partsOf(id)];
    await runTool(["update-alternatives", ...words], host);
  },
  view({ id, after }) {
    const [name, path] = partsOf(id);
    return {
      lines: [
        after
          ? `offer ${path} as ${name}, with priority ${after.priority}`
          : `withdraw ${path} as ${name}`,
      ],
    };
  },
  watched: (id) => RECORDS.map((folder) => `${folder}/${partsOf(id)[0]}`),
};

/** Its id is the group's name. It goes with the group's last candidate. */
export const SELECTION: ResourceKind<Selection> = {
  name: "alternativeInUse",
  read(id) {
    const group = readGroup(id);
    const link = readPath(`/etc/alternatives/${id}`, { withContent: false });
    return group
      ? { isAutomatic: group.isAutomatic, path: link?.type === "link" ? link.target : "" }
      : null;
  },
  async write({ id, after }, host) {
    const words = after?.isAutomatic === false ? ["--set", id, after.path] : ["--auto", id];
    if (after || readGroup(id)) await runTool(["update-alternatives", ...words], host);
  },
  view: ({ id, after }) => ({
    lines: [`use ${after?.isAutomatic === false ? after.path : "the highest priority"} as ${id}`],
  }),
  watched: (id) => [`/etc/alternatives/${id}`],
};

function partsOf(id: string): [name: string, path: string] {
  return [id.slice(0, id.indexOf("/")), id.slice(id.indexOf("/"))];
}

/** The mode, the link and each follower's name and link; after an empty line, the candidates. */
export function readGroup(name: string): Group | undefined {
  const [record] = RECORDS.flatMap((folder) => textIfThere(`${folder}/${name}`) ?? []);
  if (record === undefined) return undefined;
  const [mode, link = "", ...lines] = record.split("\n");
  const followers: [link: string, name: string][] = [];
  while (lines[0]) {
    const [follower = "", place = ""] = lines.splice(0, 2);
    followers.push([place, follower]);
  }
  lines.shift();

  const candidates = new Map<string, Candidate>();
  while (lines[0]) {
    const [path = "", rank = "", ...paths] = lines.splice(0, 2 + followers.length);
    const own = followers.flatMap((it, index): Candidate["followers"] =>
      paths[index] ? [[...it, paths[index]]] : [],
    );
    candidates.set(path, { link, priority: Number(rank.replace(/^@.*@/, "")), followers: own });
  }
  return { link, isAutomatic: mode === "auto", candidates };
}
