// Makes archives, also such as no careful program would.
import { crc32, deflateRawSync } from "node:zlib";
import { Header } from "tar";

/** A file is `MODE CONTENT`, a directory `MODE/`, a link `-> TARGET` and a hard link `=> TARGET`. */
export type Entries = Record<string, string> | [name: string, entry: string][];

const TYPES = { "->": "SymbolicLink", "=>": "Link", pipe: "FIFO" } as const;

function parsed(entries: Entries) {
  return (Array.isArray(entries) ? entries : Object.entries(entries)).map(([path, entry]) => {
    const [, head = "", rest = ""] = /^(\S+) ?(.*)$/s.exec(entry) ?? [];
    const plain = head.endsWith("/") ? "Directory" : "File";
    const type = head in TYPES ? TYPES[head as keyof typeof TYPES] : plain;
    return { path, type, mode: parseInt(head, 8) || 0o777, rest } as const;
  });
}

export function tarOf(entries: Entries) {
  const blocks = parsed(entries).flatMap(({ path, type, mode, rest }) => {
    const content = Buffer.from(type === "File" ? rest : "");
    const linkpath = type === "File" ? "" : rest;
    const header = Buffer.alloc(512);
    const mtime = new Date(1e12);
    new Header({ path, type, mode, linkpath, mtime, size: content.length, uid: 4242 }).encode(
      header,
    );
    return [header, content, Buffer.alloc(-content.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

function packed(...fields: [bytes: number, value: number][]) {
  return Buffer.concat(
    fields.map(([bytes, value]) => {
      const field = Buffer.alloc(bytes);
      field.writeUIntLE(value, 0, bytes);
      return field;
    }),
  );
}

export function zipOf(entries: Entries) {
  const [records, directory]: [Buffer[], Buffer[]] = [[], []];
  for (const { path, type, mode, rest } of parsed(entries)) {
    const name = Buffer.from(type === "Directory" ? `${path}/` : path);
    const [content, offset] = [Buffer.from(rest), Buffer.concat(records).length];
    const deflated = deflateRawSync(content);
    const common = Buffer.concat([
      packed([2, 20], [2, 0], [2, 8], [4, 0x2b290000], [4, crc32(content)]),
      packed([4, deflated.length], [4, content.length], [2, name.length], [2, 0]),
    ]);
    const bits = mode | (type === "SymbolicLink" ? 0o120000 : 0);
    records.push(packed([4, 0x04034b50]), common, name, deflated);
    directory.push(packed([4, 0x02014b50], [2, 0x0314]), common);
    directory.push(packed([6, 0], [2, 0], [2, bits], [4, offset]), name);
  }
  const [body, index, count] = [
    Buffer.concat(records),
    Buffer.concat(directory),
    records.length / 4,
  ];
  const end = packed([4, 0x06054b50], [4, 0], [2, count], [2, count]);
  return Buffer.concat([body, index, end, packed([4, index.length], [4, body.length], [2, 0])]);
}
