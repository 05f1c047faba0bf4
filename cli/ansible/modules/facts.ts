// The modules that gather facts. Ansible's are a snapshot, so tend's queries leave one in a variable.
import { expressionOf, isTemplate } from "../templates/index.ts";
import { flagOr } from "./choices.ts";
import { step, type Converter, type Step, type Task } from "./converter.ts";

export const setup: Converter = {
  names: ["setup", "gather_facts"],
  convert(task) {
    task.args.pass("gather_subset", "gather_timeout", "filter", "parallel");
    task.args.drop("fact_path", "tend reads custom facts from its own folder");
    const derive = task.derive({ ansible_facts: "{{ facts }}" });
    if (derive) task.differs('the names in its result lack "ansible_"');
    return step({ log: "tend reads facts when they are used", derive });
  },
};

export const ping: Converter = {
  names: ["ping"],
  convert(task) {
    const data = task.args.take("data") ?? "pong";
    if (data === "crash") return step({ fail: "boom" });
    return step({ log: data, derive: task.derive({ ping: data }) });
  },
};

export const packageFacts: Converter = {
  names: ["package_facts"],
  convert(task) {
    task.args.pass("manager", "strategy");
    return snapshot(
      task,
      { variable: "package_facts", fact: "packages", field: "packages" },
      step({ packages: {} }),
    );
  },
};

export const serviceFacts: Converter = {
  names: ["service_facts"],
  convert: (task) =>
    snapshot(
      task,
      { variable: "service_facts", fact: "services", field: "services" },
      step({ services: {} }),
    ),
};

export const getent: Converter = {
  names: ["getent"],
  convert(task) {
    const { args } = task;
    const [database, key] = [args.literal("database") ?? "", args.take("key")];
    const isOfAccounts = ["passwd", "group", "shadow", "gshadow"].includes(database);
    if (isOfAccounts && args.literal("split") !== undefined && args.literal("split") !== ":") {
      throw args.gap("split", 'is converted only as ":"');
    }
    const query = step({ getent: { database, key } });
    const mustExist = flagOr(args, "fail_key", true);
    if (key !== undefined && mustExist !== true) {
      const nothing = `{${expressionOf(key)}: none}`;
      query.set(
        "derive",
        step({ entries: `{{ result.entries if result.exists else ${nothing} }}` }),
      );
    }
    if (key !== undefined && mustExist) {
      query.set(
        "failedWhen",
        `not result.exists${isTemplate(mustExist) ? ` and ${expressionOf(mustExist)}` : ""}`,
      );
    }
    const variable = `getent_${database}`;
    return snapshot(task, { variable, fact: variable, field: "entries" }, query);
  },
};

function snapshot(
  task: Task,
  { variable, fact, field }: { variable: string; fact: string; field: string },
  query: Step,
): Step {
  task.assigns(variable);
  const earlier = query.get("derive");
  const own = task.derive({ ansible_facts: step({ [fact]: `{{ result.${field} }}` }) });
  if (own) query.set("derive", new Map([...(earlier instanceof Map ? earlier : []), ...own]));
  return query.set("register", variable);
}
