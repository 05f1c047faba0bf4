// The TaskBooks of all plays, and what ties each to those before it.
import { basename, dirname } from "node:path";
import { LONGEST_DISPLAY_NAME } from "../../../apis/kinds/metadata.ts";
import { Wildcard } from "../../../apis/manifests/wildcards.ts";
import { isMap, quoted, textOf, textsIn, type ValueMap } from "../../../apis/values/value.ts";
import { Contents, wordsOf } from "../contents.ts";
import { shipFolders } from "../files/shipping.ts";
import { step } from "../modules/converter.ts";
import { objectName, objectOf } from "../output/output.ts";
import { noteDifference, type Place, type Project } from "../place.ts";
import { setRemark, withRemarksOf } from "../remarks.ts";
import { failureText } from "../tasks/failing.ts";
import { arrange } from "../tasks/layout.ts";
import { CONTROLLER } from "../tasks/surroundings.ts";
import { registerOfFact, isTemplate } from "../templates/index.ts";
import { convertPlay } from "./play.ts";
import type { Play } from "./playbook.ts";

/** The other files of the output have these. */
const TAKEN = ["inventory", "secrets", "computed"];
const NO_CONTROLLER = `Give ${CONTROLLER} the name of the node that is to do what ran on the controller.`;

/** Returns their names, in order. */
export function convertPlays(plays: Play[], project: Project): string[] {
  const books: { name: string; contents: Contents }[] = [];
  for (const play of plays) {
    const title = textOf(play.written.get("name")?.value);
    const stem = objectName(basename(play.file).replace(/\.(?:ya?ml|json)$/, ""));
    const words = isTemplate(title) ? "" : withoutAccents(title ?? "").toLowerCase();
    const wanted = /[a-z\d]/.test(words) ? objectName(words) : stem;
    let name = wanted;
    for (let number = 2; books.some((it) => it.name === name); number++)
      name = `${wanted}-${number}`;

    const place = placeOf(play, `${stem}${TAKEN.includes(stem) ? "-plays" : ""}.yaml`, project);
    if (!project.isRoleAlone) shipFolders(place);
    const own = convertPlay(play, place);
    const earlier = books.at(-1)?.name;
    const head = step({ target: own.get("target"), after: earlier && [earlier] });
    const spec = withRemarksOf(own, new Map([...head, ...own]));
    checkHandlers(spec, place);
    keepForLater(
      books.map((it) => it.contents),
      place,
    );
    books.push({ name, contents: place.contents });

    const book = objectOf("TaskBook", name, spec);
    project.origins.set(book, play.written.at);
    const metadata = book.get("metadata");
    if (isMap(metadata) && title !== undefined && title !== name) {
      metadata.set("displayName", displayNameOf(title));
    }
    const before = play.remarks
      .flatMap((it) => [it.before ?? [], it.beside ?? []].flat())
      .join("\n");
    setRemark(book, "apiVersion", { before });
    project.importing.output.addDocument(place.output, book);
    if (needsController(project)) addController(spec);
  }
  return books.map(({ name }) => name);
}

function placeOf({ file }: Play, output: string, project: Project): Place {
  const home = { folder: dirname(file), prefix: "", role: undefined, outer: undefined };
  return {
    project,
    home,
    file,
    output,
    contents: new Contents(),
    inherited: new Map(),
    isHandler: false,
  };
}

function needsController({ importing }: Project): boolean {
  return [...importing.output.files.values()].some(
    (file) => file.type === "yaml" && textsIn(file.documents).includes(`{{ ${CONTROLLER} }}`),
  );
}

function addController(spec: ValueMap): void {
  const [vars, fields] = [spec.get("vars"), [...spec]];
  const value = `{{ node.name if run.is_local else undef('${NO_CONTROLLER}') }}`;
  spec.clear();
  for (const [key, part] of fields) {
    if (key === "steps") spec.set("vars", new Map(isMap(vars) ? vars : []).set(CONTROLLER, value));
    spec.set(key, part);
  }
}

/** Ansible misses a handler only when a task notifies it, and tend when it checks the TaskBook. */
function checkHandlers(spec: ValueMap, place: Place): void {
  const { contents, project } = place;
  const handlers = contents.all("handlers");
  for (const { name, at } of handlers.filter(
    (it, index) => handlers.findIndex((other) => other.name === it.name) < index,
  )) {
    const message = `another role or the play has a handler ${quoted(name)} too: a task notifies that of its own role, where Ansible takes the last`;
    noteDifference(place, at, message);
  }

  const heard = [...handlers, ...contents.all("topics")].map(({ name }) => new Wildcard(name));
  for (const { name, at } of contents.all("notified")) {
    if (isTemplate(name) || heard.some((it) => it.matches(name))) continue;
    const reason = `there is no handler ${quoted(name)}`;
    project.importing.report.note("gap", at, reason);
    heard.push(new Wildcard(name));
    const own = spec.get("handlers");
    const list = Array.isArray(own) ? own : [];
    list.push(step({ name, fail: failureText(reason, at) }));
    spec.set("handlers", list);
  }
}

/** In Ansible, what a play sets or registers is there for all that follow. */
function keepForLater(earlier: Contents[], { contents, project }: Place): void {
  const { knowledge } = project.importing;
  const { mentions } = contents;
  for (const name of mentions) {
    for (const word of wordsOf(knowledge.valuesOf(name))) mentions.add(word);
    mentions.add(registerOfFact(name) ?? name);
  }
  const anew = new Set(
    contents.all("assignments").flatMap((it) => (it.isRegistered ? it.name : [])),
  );
  for (const { name, step: assigning } of earlier.flatMap((it) => it.all("assignments"))) {
    if (mentions.has(name) && !anew.has(name)) arrange(assigning.set("keep", true));
  }
}

function displayNameOf(title: string): string {
  const line = title.replace(/\s+/g, " ").trim();
  // The cut may leave half of a character.
  return line.slice(0, LONGEST_DISPLAY_NAME).replace(/\p{Surrogate}$/u, "");
}

function withoutAccents(text: string): string {
  return text.normalize("NFD").replace(/\p{Mark}/gu, "");
}
