import { expect, test } from "vitest";
import { mapFromPlain, toPlain } from "../../apis/values/plain.ts";
import { furtherOf } from "../../cli/system/bringing-up.ts";
import { hostsIn, tofuVars } from "../../cli/system/cast-hosts.ts";
import { chosenExtras } from "../../cli/system/extras.ts";

test("the output hosts is a list or a map, of texts or of maps", () => {
  const listed = [
    "a",
    { ssh: "root@b", name: "n2", address: "192.0.2.2" },
    { ssh: "c", name: null },
  ];
  expect(hostsIn(mapFromPlain({ hosts: listed }))).toEqual({
    ssh: ["a", "n2=root@b", "c"],
    address: ["n2=192.0.2.2"],
  });
  const named = { n1: "a", n2: { ssh: "b" } };
  expect(hostsIn(mapFromPlain({ hosts: named })).ssh).toEqual(["n1=a", "n2=b"]);
});

test.each([
  [undefined, 'no output "hosts"'],
  [[], "is empty"],
  [["a", { host: "b" }], 'host 2 of the output "hosts" has the unknown field "host"'],
  [{ n1: null }, 'host n1 of the output "hosts" has no "ssh"'],
  [[{ ssh: "a", address: "192.0.2.1" }], 'needs a "name"'],
])("the hosts %j are refused", (hosts, message) => {
  expect(() => hostsIn(mapFromPlain({ hosts }))).toThrow(message);
});

test("a --var stays as it was typed, unless it is a list or a map", () => {
  const vars = tofuVars(["image-id=007", "release=1.10", "key=a=b", "zones=[a, b]"]);
  expect(toPlain(vars)).toEqual({
    "image-id": "007",
    release: "1.10",
    key: "a=b",
    zones: ["a", "b"],
  });
});

test("what --with and --up name is checked beforehand", async () => {
  expect(() => chosenExtras({ with: ["rabbit"] })).toThrow('knows no "rabbit"');
  const given = (assignment: string) => () =>
    chosenExtras({ with: ["consul"], withVar: [assignment] });
  expect(given("consul.uri=x")).toThrow('has no param "uri"');
  expect(given("rabbitmq.port=1")).toThrow("nothing that --with names");
  await expect(furtherOf({ up: ["shop/live"] })).rejects.toThrow(
    "no manifest has that Environment",
  );
});
