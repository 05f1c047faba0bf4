// What kind of value filters, methods, facts and the fields of results yield, whatever goes in.
import { wordsOf } from "./shapes.ts";

/** `absent` is a variable that the project leaves to its users to define. */
export type Kind = "text" | "number" | "boolean" | "none" | "collection" | "absent" | "unknown";

type Table = [Kind, ReadonlySet<string>][];

function table(lists: Partial<Record<Kind, string>>): Table {
  return Object.entries(lists).map(([kind, names]) => [kind as Kind, wordsOf(names)]);
}

function kindIn(kinds: Table, name: string): Kind | undefined {
  return kinds.find(([, names]) => names.has(name))?.[0];
}

/** Ansible leaves what these yield as text, whatever it looks like. */
export const TEXT_FILTERS = wordsOf("string to_json to_nice_json to_yaml to_nice_yaml");

/** These yield one word if they are given one. */
export const RESPELLING_FILTERS = wordsOf(
  "lower upper capitalize title trim string basename dirname normpath",
);

/** What these yield may well spell a list or a map. */
export const OPEN_FILTERS = wordsOf("b64decode replace regex_replace");

export const PICKING_FILTERS = wordsOf("first last random min max");

const FILTERS = table({
  boolean: "bool",
  number: "int float length count abs round sum pow log root wordcount human_to_bytes",
  collection: `list map select reject selectattr rejectattr flatten unique union intersect difference
    symmetric_difference sort dictsort groupby zip zip_longest product permutations combinations
    batch slice shuffle split splitext combine dict dict2items items2dict items subelements
    rekey_on_member regex_findall from_json from_yaml_all fileglob`,
  text: `replace regex_replace regex_escape join format indent center truncate wordwrap quote comment
    b64encode b64decode hash checksum sha1 md5 to_uuid password_hash strftime urlencode urldecode
    path_join relpath realpath expanduser type_debug human_readable to_json to_nice_json tojson
    to_yaml to_nice_yaml`,
});

const METHODS = table({
  boolean: "startswith endswith isdigit isnumeric isdecimal isalpha isalnum islower isupper",
  number: "find rfind index count",
  collection: "split rsplit splitlines partition rpartition keys values items",
  text: "join format replace strip lstrip rstrip lower upper removeprefix removesuffix",
});

const RESULT_FIELDS = table({
  boolean: `changed failed skipped exists isdir isreg islnk issock executable readable writeable
    finished`,
  number: "rc size uid gid matched elapsed",
  collection: "stdout_lines stderr_lines results files stat",
  text: "stdout stderr msg content path dest checksum",
});

export const kindOfFilter = (name: string): Kind | undefined => kindIn(FILTERS, name);
export const kindOfMethod = (name: string): Kind | undefined => kindIn(METHODS, name);
export const kindOfResultField = (name: string): Kind | undefined => kindIn(RESULT_FIELDS, name);

/** Of a fact or a special variable, without `ansible_`. A `word` is text with nothing odd in it. */
export function kindOfBuiltin(name: string): Kind | "word" | undefined {
  if (/_mb$|^processor_(?:count|cores|vcpus|nproc)$|^user_[ug]id$|^verbosity$/.test(name)) {
    return name === "memory_mb" ? "collection" : "number";
  }
  if (/^(?:check_mode|diff_mode|fips)$/.test(name)) return "boolean";
  const word =
    /^(?:distribution|virtualization_[tr][yo]|inventory_hostname|role_name)|^(?:os_family|hostname|nodename|fqdn|architecture|machine|kernel|system|pkg_mgr|service_mgr|user_id|user_dir)$/;
  return word.test(name) ? "word" : undefined;
}
