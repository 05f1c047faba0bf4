// What a host knows about itself, under Ansible's names.
import { mapFromPlain, toPlain, type Plain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { onDemand } from "../not-yet.ts";
import { LazyMap } from "../template/contract.ts";
import { environment, groups, passwords, user, users } from "./accounts.ts";
import { clock, load } from "./clock.ts";
import { customFacts } from "./custom.ts";
import { distribution, lsb } from "./distribution.ts";
import { firmware, memory, processors, serials } from "./hardware.ts";
import { interfaceBehind, interfaceFactNames } from "./interfaces.ts";
import { mounts } from "./mounts.ts";
import { basicNetwork, interfaceKey, network } from "./network.ts";
import { packages } from "./packages.ts";
import { commandLine, machineId, platform, python } from "./platform.ts";
import { Probe, type ProbeOptions } from "./probe.ts";
import { domain, resolver } from "./resolver.ts";
import { hostKeys, security } from "./security.ts";
import { services } from "./services.ts";
import type { Topic } from "./topic.ts";
import { virtualization } from "./virtualization.ts";

const TOPICS: Topic[] = [
  ...[platform, distribution, lsb, python, commandLine, machineId, virtualization],
  ...[processors, memory, firmware, serials, mounts],
  ...[network, resolver, domain, security, hostKeys, clock, load],
  ...[user, environment, users, groups, passwords, packages, services],
];

const ANSIBLE_FOLDER = "/etc/ansible/facts.d";

const TOPIC_OF = new Map(TOPICS.flatMap((topic) => topic.names.map((name) => [name, topic])));

export interface FactOptions extends ProbeOptions {
  /** Where custom facts are. The default is $TEND_FACTS_DIR, else /etc/tend/facts.d. */
  customFolder?: string;
}

/** Cheap, stable from call to call, and fit for anyone who may see the Node. */
export function basicFacts(): Record<string, Plain> {
  const { memtotal_mb } = memory.gather();
  const { processor_count, processor_cores, processor_vcpus, processor_nproc } =
    processors.gather();
  const { virtualization_type, virtualization_role } = virtualization.gather();
  const { user_id, user_uid, user_gid, user_dir, user_shell } = user.gather();
  const facts = mapFromPlain({
    ...platform.gather(),
    ...distribution.gather(),
    ...{ processor_count, processor_cores, processor_vcpus, processor_nproc, memtotal_mb },
    ...{ virtualization_type, virtualization_role },
    ...basicNetwork(),
    ...{ user_id, user_uid, user_gid, user_dir, user_shell },
  });
  return Object.fromEntries([...facts].map(([name, fact]) => [name, toPlain(fact)]));
}

/** Leaves out interfaces, whose names only the host knows. */
export function isFactName(name: string): boolean {
  return TOPIC_OF.has(name) || name === "local";
}

/** Whether other nodes may read a fact. A name that no topic has may be that of an interface. */
export function isShareable(name: string): boolean {
  return name !== "local_ansible" && TOPIC_OF.get(name)?.isPrivate !== true;
}

/** Gathers each topic once, when one of its facts is first read. Read it inside `whenReady`. */
export function lazyFacts(options: FactOptions = {}): LazyMap {
  const readers = new Map<Topic, () => ValueMap>();
  const gathered = (topic: Topic, wanted: string): ValueMap => {
    const reader = readers.get(topic) ?? readerOf(topic, wanted, options);
    readers.set(topic, reader);
    return reader();
  };

  // A slow topic is listed without being gathered, so all of its facts must always be there.
  const namesIn = (topic: Topic): readonly string[] =>
    "ask" in topic ? topic.names : [...gathered(topic, "").keys()];
  const names = (): string[] => {
    const listed = TOPICS.filter((topic) => !topic.isUnlisted).flatMap(namesIn);
    return [...new Set([...listed, ...interfaceFactNames(), "local"])];
  };

  let local: LazyMap | undefined;
  let ofAnsible: LazyMap | undefined;
  return new LazyMap(names, (name) => {
    if (name === "local_ansible") return (ofAnsible ??= customFacts(ANSIBLE_FOLDER, options));
    if (name === "local" || name === "ansible_local") {
      return (local ??= customFacts(options.customFolder, options));
    }
    const topic = TOPIC_OF.get(name);
    if (topic) return gathered(topic, name).get(name);
    const device = interfaceBehind(name);
    return device === undefined ? undefined : gathered(network, name).get(interfaceKey(device));
  });
}

function readerOf(topic: Topic, wanted: string, options: ProbeOptions): () => ValueMap {
  if ("ask" in topic) {
    return onDemand(async () => mapFromPlain(await topic.ask(new Probe(wanted, options))));
  }
  const facts = mapFromPlain(topic.gather());
  return () => facts;
}
