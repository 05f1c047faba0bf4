import { expect, test } from "vitest";
import { statuses, treeOf, workbench } from "../support/workbench.ts";
import { book, file, line, logging } from "./support.ts";

test("a file and edits of it settle, and stay settled as each changes", async () => {
  const { apply, plan, read } = workbench();
  const spec = (content: string, port: number) =>
    book([file("f", content), line("f", `port=${port}`), line("f", "last")]);
  const converge = async (text: string) => {
    const planned = await plan(text);
    const applied = await apply(text);
    expect(planned).toEqual(applied);
    expect((await apply(text)).changed).toBe(0);
    return statuses(applied);
  };

  expect(await converge(spec("a\n", 1))).toBe("changed changed changed");
  expect(await converge(spec("b\n", 1))).toBe("changed unchanged unchanged");
  expect(read("f")).toBe("b\nport=1\nlast\n");
  expect(await converge(spec("b\n", 2))).toBe("unchanged changed unchanged");
  expect(read("f")).toBe("b\nport=2\nlast\n");
  expect(await converge(book([file("f", "b\n")]))).toBe("changed");
  expect(read("f")).toBe("b\n");
});

test("an edit that is no longer made goes at the end, and its handler hears of it", async () => {
  const { apply, read } = workbench();
  const steps = [file("f", "a\n"), line("f", "b", "when: wanted, notify: h")];
  const spec = (wanted: boolean) =>
    book(steps, `vars: {wanted: ${wanted}}\nhandlers: [${logging("h")}]`);
  await apply(spec(true));
  expect(statuses(await apply(spec(false)))).toBe("unchanged skipped changed changed");
  expect([read("f"), read("log")]).toEqual(["a\n", "h\nh\n"]);
  expect((await apply(spec(false))).changed).toBe(0);
});

test("a run of some tags keeps the edits of the other steps", async () => {
  const { apply, read } = workbench();
  const spec = (content: string) => book([file("f", content, "tags: base"), line("f", "b")]);
  await apply(spec("a\n"));
  await apply(spec("c\n"), { tags: ["base"] });
  expect(read("f")).toBe("c\nb\n");
  expect((await apply(spec("c\n"))).changed).toBe(0);
});

test("a later edit's validation guards the content that it is folded into", async () => {
  const { apply, read } = workbench();
  const spec = (content: string) =>
    book([file("f", content), line("f", "b", "", 'validate: "grep -q good %s"')]);
  await apply(spec("good\n"));
  expect((await apply(spec("bad\n"))).problem?.message).toContain("its validation");
  expect(read("f")).toBe("good\nb\n");
});

test("a state that is written for a command to see is really there, at every run", async () => {
  const { apply, root } = workbench();
  const spec = book([file("f", "open\n"), '{shell: "cat @/f >> @/seen"}', file("f", "shut\n")]);
  await apply(spec);
  await apply(spec);
  expect(treeOf(root)).toEqual({ f: "644 shut\n", seen: "644 open\nopen\n" });
});
