import fc from "fast-check";
import { expect, test } from "vitest";
import { Problem } from "../../../apis/problem.ts";
import { rotationOf } from "../../../daemon/agent/network/rotation.ts";
import { placedIn, type ServiceRecord } from "../../../daemon/network/records.ts";
import { ADDRESSES_KEPT_MS, ServiceTable } from "../../../daemon/network/service-table.ts";

type Services = Map<string, ServiceRecord>;

const NO_PINS = { pins: { roundRobin: [], closest: [], instance: [] } };
const on = (node: string, address: string) => ({
  placement: { node, address, token: "t" },
  turn: 1,
});

function edited(services: Services, edit: (table: ServiceTable) => void): Services {
  const table = new ServiceTable(services, "10.30.0.0/28");
  edit(table);
  const all = [...new Map([...services, ...table.changes])];
  return new Map(all.flatMap(([name, record]) => (record ? [[name, record]] : [])));
}

/** As `address use`. */
function holdings(services: Services, { inUse }: { inUse: boolean }) {
  return [...services].flatMap(([name, service]) => {
    const numbers = inUse ? placedIn(service).map(([it]) => it) : Object.keys(service.instances);
    if (inUse && numbers.length === 0) return [];
    return [
      ...service.roundRobin.map((address) => `${address} ${name}`),
      ...service.closest.map((address) => `${address} closest.${name}`),
      ...numbers.flatMap((n) => service.instances[n]!.addresses.map((it) => `${it} ${n}.${name}`)),
    ];
  });
}

test("no address is held twice, and one that is in use never changes hands", () => {
  const pin = fc.array(
    fc.nat(16).map((last) => `10.30.0.${last}`),
    { maxLength: 1 },
  );
  const move = fc.record({
    service: fc.constantFrom("a.default", "b.default", "c.default", "d.default"),
    number: fc.constantFrom("0", "1", "2"),
    pins: fc.option(fc.record({ roundRobin: pin, closest: pin, instance: pin }), { freq: 3 }),
  });
  const property = fc.property(fc.array(move, { maxLength: 40, size: "max" }), (moves) => {
    let services: Services = new Map();
    for (const { service, number, pins } of moves) {
      const before = services;
      if (!pins) {
        if (!before.get(service)?.instances[number]) continue;
        services = edited(before, (table) => table.vacate(service, number, new Date()));
        continue;
      }
      try {
        services = edited(before, (table) =>
          table.place(service, number, on("n1", "10.42.0.2"), { pins }),
        );
      } catch (error) {
        expect(error).toBeInstanceOf(Problem);
        continue;
      }
      const held = holdings(services, { inUse: false });
      expect(new Set(held.map((it) => it.split(" ")[0])).size).toBe(held.length);
      expect(held.join()).not.toMatch(/\.(0|15|16) /);
      expect(held).toEqual(expect.arrayContaining(holdings(before, { inUse: true })));
      for (const address of pins.roundRobin) expect(held).toContain(`${address} ${service}`);
      for (const use of ["", "closest.", `${number}.`])
        expect(held.join()).toContain(` ${use}${service}`);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 150 });
});

test("an instance that has left keeps its addresses for an hour", () => {
  const start = new Date(0);
  const placed = edited(new Map(), (it) =>
    it.place("a.default", "0", on("n1", "10.42.0.2"), NO_PINS),
  );
  const left = edited(placed, (it) => it.tidy(() => false, start));
  const tidiedAt = (ms: number) => edited(left, (it) => it.tidy(() => true, new Date(ms)));
  expect(holdings(tidiedAt(ADDRESSES_KEPT_MS - 1), { inUse: false })).toEqual(
    holdings(placed, { inUse: true }),
  );
  expect(tidiedAt(ADDRESSES_KEPT_MS).size).toBe(0);
});

test("when the range is full, what has left gives way, and what is in use does not", () => {
  const placing = (name: string) => (table: ServiceTable) =>
    table.place(name, "0", on("n1", "10.42.0.2"), NO_PINS);
  let services: Services = new Map();
  for (let count = 0; count < 50; count++) {
    services = edited(services, placing(`s${count}.default`));
    services = edited(services, (it) => it.vacate(`s${count}.default`, "0", new Date()));
  }
  expect(services.size).toBeLessThanOrEqual(14);
  for (const name of "abcd") services = edited(services, placing(`${name}.default`));
  expect(() => edited(services, placing("e.default"))).toThrow("has no address left");
});

test("a restored store gives an instance the addresses that it had", () => {
  const had = { roundRobin: ["10.30.0.5"], closest: ["10.30.0.6"], instance: ["10.31.0.7"] };
  const services = edited(new Map(), (it) =>
    it.place("a.default", "0", on("n1", "10.42.0.2"), { ...NO_PINS, had }),
  );
  expect(holdings(services, { inUse: true })).toEqual([
    "10.30.0.5 a.default",
    "10.30.0.6 closest.a.default",
    "10.30.0.14 0.a.default",
  ]);
});

test.each([
  { down: [], inTurn: "1,2,3", closest: "2,3" },
  { down: ["near"], inTurn: "1", closest: "1" },
  { down: ["near", "far"], inTurn: "1,2,3", closest: "2,3" },
])("with $down down, turns go to $inTurn and the closest are $closest", ({ down, ...expected }) => {
  const services = edited(new Map(), (table) => {
    ["far", "near", "near", "near"].forEach((node, index) =>
      table.place("a.default", `${index}`, on(node, `${index + 1}`), NO_PINS),
    );
  });
  const rotation = rotationOf(services.values(), {
    isReady: ({ address }) => address !== "4",
    isReachable: (node) => !(down as string[]).includes(node),
    distanceTo: (node) => (node === "near" ? 1 : Infinity),
  });
  const { roundRobin, closest } = services.get("a.default")!;
  const leadsOf = ([address]: string[]) => rotation.get(address!)?.join();
  expect({ inTurn: leadsOf(roundRobin), closest: leadsOf(closest) }).toEqual(expected);
});
