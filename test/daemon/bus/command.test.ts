import fc from "fast-check";
import { expect, test } from "vitest";
import { printJsonLine } from "../../../apis/manifests/print.ts";
import { Problem } from "../../../apis/problem.ts";
import { makeToken } from "../../../daemon/access/bearer-tokens.ts";
import { readCommand } from "../../../daemon/bus/command.ts";

const { token } = makeToken("pipeline", "0123456789ab");
const GOOD = { id: "41", token, command: "run", name: "web", vars: { note: "é 😀" } };
const read = (message: object | string) =>
  readCommand(Buffer.from(typeof message === "string" ? message : JSON.stringify(message)));

test("a command reads the same however its sender has written it", () => {
  const { outcome } = read(GOOD);
  expect(outcome).toMatchObject({ token, command: { id: "41", namespace: "default" } });
  const pretty = JSON.stringify(GOOD, null, "\t");
  const variants = [
    Buffer.from(`\uFEFF${pretty.replaceAll("\n", "\r\n")}\r\n`),
    Buffer.from(`\uFEFF${pretty}`, "utf16le"),
    Buffer.from(pretty.replace("é 😀", "\\u00e9 \\ud83d\\ude00")),
    Buffer.from(JSON.stringify({ name: "", ...GOOD, token: `${token}\n` })),
  ];
  for (const content of variants) expect(readCommand(content).outcome).toEqual(outcome);
});

test("its values keep their order and spelling", () => {
  const vars = '{"b": 1.10,"10": 12345678901234567890,"m": {"$verbatim": "x"}}';
  const { shown } = read(JSON.stringify(GOOD).replace(/"vars".*/, `"vars": {"all": ${vars}}}`));
  expect(printJsonLine(shown ?? null)).toContain(vars);
});

test.each([
  ["", "Syntax"],
  ["[]", "Syntax"],
  ["command: run", "Syntax"],
  [`{"vars": ${"[".repeat(20_000)}`, "Syntax"],
  [{ ...GOOD, vars: { large: "x".repeat(70_000) } }, "LimitExceeded"],
  [{ ...GOOD, id: undefined }, "InvalidValue"],
  [{ ...GOOD, id: "with\nlines" }, "InvalidValue"],
  [{ ...GOOD, version: "2" }, "UnknownField"],
  [{ ...GOOD, token: undefined }, "Unauthenticated"],
  [{ ...GOOD, vars: { mine: token } }, "Refused"],
])("bad command %# is refused", (message, code) => {
  expect(read(message).outcome).toMatchObject({ code, remedy: expect.stringMatching(/\.|\?/) });
});

test("wherever its token has been put, and however it is cut, nothing that is shown has it", () => {
  const place = fc.constantFrom("id", "command", "name", "namespace", "nodes", "vars", "Token");
  const wrap = fc.constantFrom<(secret: string) => unknown>(
    (it) => it,
    (it) => `Bearer ${it}`,
    (it) => [it],
    (it) => ({ [it]: it }),
  );
  const cut = fc.option(fc.nat(400), { freq: 2 });
  const property = fc.property(place, wrap, fc.boolean(), cut, (field, wrapped, hasOwn, length) => {
    const text = JSON.stringify({ ...GOOD, token: hasOwn ? token : null, [field]: wrapped(token) });
    const { shown, outcome } = read(text.slice(0, length ?? undefined));
    expect(outcome).toBeInstanceOf(Problem);
    const told = JSON.stringify((outcome as Problem).all) + printJsonLine(shown ?? null);
    expect(told).not.toContain(token.slice(17, 25));
  });
  fc.assert(property, { seed: 11, numRuns: 150 });
});
