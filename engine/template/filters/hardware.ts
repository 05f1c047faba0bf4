// MAC addresses, as Ansible's `ansible.utils` collection writes them.
import { didYouMean } from "../../../apis/suggest.ts";
import { repr } from "../python/print.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asText } from "../runtime/expect.ts";
import type { Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

/** Six groups, three, two or one. Where there are six or three, zeros may be left out. */
const MAC = /^(?:#{1,2}([:-])(?:#{1,2}\1){4}#{1,2}|#{1,4}([:.-])#{1,4}\2#{1,4}|#{6}[:-]?#{6})$/;

function grouped(size: number, separator: string): (digits: string) => string {
  return (digits) => digits.replace(new RegExp(`.{${size}}(?!$)`, "g"), `$&${separator}`);
}

const windows = (digits: string): string => grouped(2, "-")(digits).toUpperCase();

const NOTATIONS = new Map(
  Object.entries<(digits: string) => Item>({
    bare: (digits) => digits.toUpperCase(),
    cisco: grouped(4, "."),
    eui48: windows,
    int: (digits) => BigInt(`0x${digits}`),
    linux: grouped(2, ":"),
    pgsql: grouped(6, ":"),
    postgresql: grouped(6, ":"),
    psql: grouped(6, ":"),
    unix: (digits) => grouped(2, ":")(digits).replace(/\b0\B/g, ""),
    win: windows,
  }),
);

function rewrite(item: Item, query: Item = ""): Item {
  const [text, name] = [asText(item), asText(query)];
  const isMac = !text.includes("#") && MAC.test(text.replace(/[\da-f]/gi, "#"));
  if (name === "") return isMac ? text : null;
  if (name === "bool") return isMac || null;

  const write = NOTATIONS.get(name);
  if (!write) throw fault(`unknown notation ${repr(name)}`, didYouMean(name, NOTATIONS.keys()));
  if (!isMac) throw fault(`${repr(text)} is no MAC address`, "Write it like 02:00:00:aa:bb:cc.");
  const groups = text.toLowerCase().split(/[:.-]/);
  return write(groups.map((group) => group.padStart(12 / groups.length, "0")).join(""));
}

const REWRITE: Builtin = ["value, query?", rewrite];

export const HARDWARE_FILTERS: Builtins = { hwaddr: REWRITE, macaddr: REWRITE };
