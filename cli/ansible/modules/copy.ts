import { posix } from "node:path";
import { isMap, textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import { looksLiteral } from "../templates/samples.ts";
import { onlyIf } from "./arguments.ts";
import type { Converter, Step, Task } from "./converter.ts";
import { expressionOr, mayBe, sightingsOf } from "./paths/values.ts";
import { fileOf } from "./paths/whole-file.ts";
import { folderOf } from "./paths/whole-folder.ts";

const NAME_OF_FILE = /\.(?!d$)\w+$/;
const YIELDS_DATA = /\|\s*(?:from_json|from_yaml|combine|items2dict|dict2items|list)\b[^|]*\}\}$/;

export const copy: Converter = {
  names: ["copy"],
  aliases: { thirsty: "force" },
  convert(task) {
    const { args } = task;
    args.pass("decrypt");
    if (args.flag("local_follow") === false) args.drop("local_follow", "links become copies");
    args.drop("checksum", "what travels with a TaskBook is checked anyway");
    const isRemote = args.flag("remote_src") ?? false;
    if (args.has("content")) return fileOf(task, { content: contentOf(task) });
    if (typeof isRemote === "boolean") return isRemote ? copyOnNode(task) : copyShipped(task);
    const test = `${expressionOr(isRemote, "false")} | bool`;
    return [
      onlyIf(test, copyOnNode(task)),
      ...copyShipped(task).map((it) => onlyIf(`not ${test}`, it)),
    ];
  },
};

/** Ansible writes a list or a map as JSON. */
function contentOf(task: Task): Value {
  const content = task.args.require("content");
  const isData = (value: Value): boolean => isMap(value) || Array.isArray(value);
  const isLone = isTemplate(content) && /^\{\{(?:(?!\}\}).)*\}\}$/s.test(content);
  const own = (): string => expressionOf(content);
  if (isData(content) || (isLone && YIELDS_DATA.test(content))) return `{{ ${own()} | to_json }}`;
  if (!isLone && isTemplate(content) && spellsData(task)) {
    task.differs("the content is written as it stands, where Ansible makes one line of JSON of it");
  }
  const mayBeData =
    isLone && !/\|\s*(?:to_|join|b64)/.test(content) && sightingsOf(task, "content").some(isData);
  return mayBeData ? `{{ ${own()} if ${own()} is string else ${own()} | to_json }}` : content;
}

/** Ansible takes such text for a list or a map, once a template has made it. */
function spellsData(task: Task): boolean {
  const text = textOf(task.args.raw("content")?.value) ?? "";
  const sample = text.replace(/\{\{.*?\}\}/gs, "1");
  return /^[[{]/.test(sample) && looksLiteral({ kind: "text", sample });
}

function copyOnNode(task: Task): Step {
  const from = task.args.require("src");
  const name = posix.basename(textOf(from) ?? "");
  const mayBeFolder = !NAME_OF_FILE.test(name) || (textOf(from) ?? "").endsWith("/");
  return fileOf(task, { from, recursive: mayBeFolder || undefined });
}

function copyShipped(task: Task): Step[] {
  const { path: source, found, content, encoding, mayBeFolder } = task.ship("src", "files");
  if (content !== undefined) return [fileOf(task, { content, encoding }, found?.path)];
  const written = textOf(task.args.raw("src")?.value) ?? "";
  if (found?.isFolder || written.endsWith("/")) {
    return folderOf(task, source, written.endsWith("/"), found?.path);
  }
  const single = fileOf(task, { source }, found?.path);
  if (mayBeFolder) return fileOrFolder(task, source, single);
  const isOpen = !found && written.endsWith("}}") && !loopsOverFiles(task, written);
  if (!isOpen || !(mayBe(task, "src", /\/$/) || mayBe(task, "dest", /\/$/))) return [single];

  task.differs('"src" is taken for a folder only if it ends in "/"');
  const test = `${expressionOf(source)}.endswith('/')`;
  const folder = folderOf(task, `{{ ${expressionOf(source)}.rstrip('/') }}`, true);
  return [onlyIf(`not ${test}`, single), ...folder.map((it) => onlyIf(test, it))];
}

/** A name that no file has is a folder's, which is copied whole, or its contents with a final "/". */
function fileOrFolder(task: Task, source: Value, single: Step): Step[] {
  const name = expressionOf(source);
  const [isFile, isOpen] = [`query('fileglob', ${name})`, `${name}.endswith('/')`];
  const whole = folderOf(task, source, false);
  const contents = folderOf(task, `{{ ${name}.rstrip('/') }}`, true);
  return [
    onlyIf(isFile, single),
    ...whole.map((it) => onlyIf(`not ${isFile} and not ${isOpen}`, it)),
    ...contents.map((it) => onlyIf(isOpen, it)),
  ];
}

/** Whether `src` ends in the item of a loop that is seen to have no folder. */
function loopsOverFiles({ written }: Task, src: string): boolean {
  if (!/\{\{\s*item\s*\}\}$/.test(src) || written.has("loop_control")) return false;
  const items = written.get("loop") ?? written.get("with_items");
  const isFile = (item: Value): boolean => typeof item === "string" && NAME_OF_FILE.test(item);
  return written.has("with_fileglob") || (Array.isArray(items) && items.every(isFile));
}
