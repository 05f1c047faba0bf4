// The importer, on the playbooks and roles that are compared with Ansible.
import { parse, stringify } from "yaml";
import { words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { damageFile, filesIn } from "../files.ts";
import type { Input } from "../target.ts";

export { checkImport as check } from "../importing.ts";

const PROJECTS = [
  "test/ansible/fixtures/language",
  "test/ansible/fixtures/import-templates",
  "test/hosts/ansible/files",
  "test/hosts/ansible/system",
].map(filesIn);
const VOCABULARY = words(`when loop with_items with_dict with_first_found with_sequence loop_control
  vars vars_files register notify listen tags block rescue always until retries delegate_to run_once
  become become_user environment args action local_action include_tasks import_tasks include_role
  import_role import_playbook include_vars roles role dependencies hosts serial handlers name
  changed_when failed_when ignore_errors no_log module_defaults state src dest mode`);

/** A few tasks of each play, since a whole project takes a second to import. */
const EXCERPTS = PROJECTS.flatMap((files) =>
  Object.entries(files)
    .filter(([path]) => /^[\w-]+\.yml$/.test(path))
    .flatMap(([, text]): { hosts?: string; tasks?: object[] }[] =>
      parse(text, { logLevel: "silent" }),
    )
    .filter((play) => play.hosts)
    .map((play) => ({ files, play })),
);

export function draw(dice: Dice): Input {
  const { files, play } = dice.pick(EXCERPTS);
  const tasks = play.tasks && dice.some(8, () => dice.pick(play.tasks!));
  const playbook = stringify([{ ...play, tasks }], { aliasDuplicateObjects: false });
  const isNamed = (path: string) => playbook.includes(path.replace(/^roles\/|\/.*/g, ""));
  const near = Object.entries(files).filter(
    ([path]) => path.includes("/") && (playbook.includes("role") || !path.startsWith("roles/")),
  );
  const input: Input = { ...Object.fromEntries(near), "site.yml": playbook };
  const others = near.map(([path]) => path).filter(isNamed);
  const path = others.length > 0 && dice.oneIn(3) ? dice.pick(others) : "site.yml";
  return { ...input, [path]: damageFile(dice, path, input[path]!, VOCABULARY) };
}
