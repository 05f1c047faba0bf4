import { Problem } from "../../apis/problem.ts";
import { isTemplate } from "./unit-files.ts";

export function required(name: string | undefined): string {
  if (name !== undefined) return name;
  throw new Problem({
    code: "InvalidValue",
    message: 'service needs "name"',
    remedy: "Say which unit is meant.",
  });
}

export function wantedAndAbsent(unit: string): Problem {
  return new Problem({
    code: "InvalidValue",
    message: `${unit} cannot be absent, and also running or enabled`,
    remedy: 'Leave out "state".',
  });
}

export function noUnit(unit: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `there is no unit ${unit}`,
    remedy: "Install its package or write its file in an earlier step, or correct the name.",
  });
}

export function isMasked(unit: string): Problem {
  return new Problem({
    code: "Refused",
    message: `${unit} is masked`,
    remedy: 'Give it "masked: false" if it is meant to run.',
  });
}

export function cannotStay(unit: string): Problem {
  const [what, remedy] = isTemplate(unit)
    ? ["a template", `Name an instance, such as ${unit.replace("@", "@main")}.`]
    : ["a one-shot service", 'Run it with "action: restart", or give it RemainAfterExit=yes.'];
  return new Problem({
    code: "Refused",
    message: `${unit} is ${what}, which cannot be kept running`,
    remedy,
  });
}
