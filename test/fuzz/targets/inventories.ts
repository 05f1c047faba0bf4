// The importer, on inventories and the patterns that pick hosts from them.
import { damageText, damageYaml, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import type { Input } from "../target.ts";

export { checkImport as check } from "../importing.ts";

const INI = `lone ansible_host=192.0.2.1 # alone
[web]
w[01:03].example.com:2222 port=80 list="[1, 'a', {'b': (2,)}]" text='a b'
[db]
db-[a:b] ansible_connection=local
[2001:db8::1]:22
[site:children]
web
db
[site:vars]
; A comment.
motd={{ port }} x
ansible_group_priority=2
`;
const YAML = `all:
  vars: {port: 80}
  hosts: {lone: null}
  children:
    web: {hosts: {"w[1:2]": {port: 81}}, vars: {motd: "{{ port }}"}}
    site: {children: {web: null, db: {hosts: {db-a: {ansible_host: 192.0.2.2}}}}}
`;
const PATTERNS = ["all", "web:&site:!db", "web[0:1],lone", "w*", "~^(w|db)", "{{ which }}"];
const VOCABULARY = [
  ...["\n", "\n[all]\n", "\n[web:children]\n", "\n[ungrouped:vars]\n"],
  ...words(
    "all ungrouped web site localhost hosts children vars [ ] [0:9] [a:z] : = ( { ' \" ! & ~",
  ),
];

export function draw(dice: Dice): Input {
  const isPatternDamaged = dice.oneIn(4);
  const pattern = dice.pick(PATTERNS);
  const hosts = isPatternDamaged ? damageText(dice, pattern, VOCABULARY) : pattern;
  const damaged = dice.oneIn(3)
    ? damageYaml(dice, YAML, VOCABULARY)
    : damageText(dice, INI, VOCABULARY);
  return {
    hosts: isPatternDamaged ? INI : damaged,
    "site.yml": JSON.stringify([{ hosts, tasks: [{ debug: { msg: "{{ groups.web }}" } }] }]),
  };
}
