import { readIfThere } from "./reading.ts";
import { quickTopic, slowTopic, type SlowTopic } from "./topic.ts";

export const user = quickTopic(
  [
    "user_id",
    "user_uid",
    "user_gid",
    "user_gecos",
    "user_dir",
    "user_shell",
    "real_user_id",
    "real_group_id",
    "effective_user_id",
    "effective_group_id",
  ],
  () => {
    const [uid, gid] = [process.geteuid?.() ?? 0, process.getegid?.() ?? 0];
    // Asking a directory such as LDAP could block. For its users, the login has said enough.
    const { USER = String(uid), HOME = "/", SHELL = "/bin/sh" } = process.env;
    const accounts = [...recordsOf(readIfThere("/etc/passwd"))];
    const [name = USER, fields = []] = accounts.find(([, [, id]]) => id === String(uid)) ?? [];
    const [, , group = gid, gecos = "", home = HOME, shell = SHELL] = fields;
    return {
      user_id: name,
      user_uid: uid,
      user_gid: Number(group),
      user_gecos: gecos,
      user_dir: home,
      user_shell: shell,
      real_user_id: process.getuid?.(),
      real_group_id: process.getgid?.(),
      effective_user_id: uid,
      effective_group_id: gid,
    };
  },
);

export const environment = quickTopic(["env"], () => ({ env: { ...process.env } }), {
  isPrivate: true,
});

export const users = database("passwd");
export const groups = database("group");
export const passwords = database("shadow");

function database(name: string): SlowTopic {
  return slowTopic<string>(
    [`getent_${name}`],
    async (probe) => {
      const records = recordsOf(await probe.output(["getent", name]));
      // Without the right to read it, getent prints nothing and succeeds.
      if (records.size === 0) {
        throw probe.failure(`this user may not read the ${name} database`, "Run tend as root.");
      }
      return { [`getent_${name}`]: records };
    },
    { isPrivate: true, isUnlisted: true },
  );
}

/** Of two entries with one name, the system uses the first. */
function recordsOf(text: string): Map<string, string[]> {
  const records = new Map<string, string[]>();
  for (const line of text.split("\n")) {
    const [name, ...fields] = line.split(":");
    if (name && !records.has(name)) records.set(name, fields);
  }
  return records;
}
