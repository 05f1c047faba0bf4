import { hostname } from "node:os";
import type { Value, ValueMap } from "../../apis/values/value.ts";
import type { Probe } from "./probe.ts";
import { readIfThere, rowsOf } from "./reading.ts";
import { quickTopic, slowTopic } from "./topic.ts";

export const resolver = quickTopic(["dns"], () => ({
  dns: describeResolver(readIfThere("/etc/resolv.conf")),
}));

export function describeResolver(config: string): ValueMap {
  const dns: ValueMap = new Map();
  const nameservers: string[] = [];
  const options = new Map<string, Value>();
  for (const [keyword, ...words] of rowsOf(config.replace(/[#;].*/g, ""))) {
    if (keyword === "nameserver") {
      nameservers.push(...words);
      dns.set("nameservers", nameservers);
    } else if (keyword === "options") {
      for (const [name = "", value] of words.map((word) => word.split(":"))) {
        options.set(name, value ?? true);
      }
      dns.set("options", options);
    } else if (keyword === "search" || keyword === "sortlist") {
      dns.set(keyword, words);
    } else if (keyword === "domain" && words[0] !== undefined) {
      dns.set(keyword, words[0]);
    }
  }
  return dns;
}

/** The first name with a dot that the host's own address goes by. */
export const domain = slowTopic(["fqdn", "domain"], async (probe) => {
  const [address] = await lookUp(probe, "ahosts", hostname());
  const [, ...names] = address === undefined ? [] : await lookUp(probe, "hosts", address);
  const fqdn = names.find((name) => name.includes(".")) ?? names[0] ?? hostname();
  return { fqdn, domain: fqdn.split(".").slice(1).join(".") };
});

const NO_SUCH_KEY = 2;

/** In a process, which can be ended. Node's own look-up holds a thread for as long as it takes. */
async function lookUp(probe: Probe, database: string, key: string): Promise<string[]> {
  return rowsOf(await probe.output(["getent", database, key], { alsoFine: NO_SUCH_KEY }))[0] ?? [];
}
