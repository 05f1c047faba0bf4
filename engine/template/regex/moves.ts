// Turns a parsed regular expression into moves. Each part is given the move that follows it.
import { type CharacterSet, stepBack } from "./characters.ts";
import { DONE, type Machine, type Move } from "./machine.ts";
import type { Part, PartOf, Tree } from "./tree.ts";

/** Group `n` has the registers `2n` and `2n + 1`; others are handed out after those. */
interface Registers {
  count: number;
}

export function compileMoves({ root, groupCount }: Tree): { first: Move; registerCount: number } {
  const registers = { count: 2 * (groupCount + 1) };
  const first = compile(root, DONE, registers);
  return { first, registerCount: registers.count };
}

function compile(part: Part, next: Move, registers: Registers): Move {
  switch (part.kind) {
    case "character": {
      const { set } = part;
      return (machine) => (machine.take(set) ? next : null);
    }
    case "anchor": {
      const { holds } = part;
      return (machine) => (holds(machine.text, machine.at) ? next : null);
    }
    case "sequence":
      return part.parts.reduceRight((after, inner) => compile(inner, after, registers), next);
    case "choice":
      return part.branches
        .map((branch) => compile(branch, next, registers))
        .reduceRight((otherwise, branch) => either(branch, otherwise));
    case "group":
      return mark(2 * part.group, compile(part.body, mark(2 * part.group + 1, next), registers));
    case "atomic":
      return committing((end) => compile(part.body, end, registers), next, registers);
    case "look":
      return look(part, next, registers);
    case "repeat":
      if (part.body.kind !== "character") return loop(part, next, registers);
      return (part.isLazy ? lazyRun : greedyRun)(part.body.set, part, next);
    case "reference":
      return reference(part, next);
    case "condition": {
      const yes = compile(part.branches[0], next, registers);
      const no = compile(part.branches[1], next, registers);
      return (machine) => (captured(machine, part.group) === null ? no : yes);
    }
  }
}

/** Null for a group that has taken no part in the match. */
export function captured(machine: Machine, group: number): string | null {
  const start = machine.get(2 * group);
  const end = machine.get(2 * group + 1);
  return start < 0 || end < start ? null : machine.text.slice(start, end);
}

function either(preferred: Move, otherwise: Move): Move {
  return (machine) => {
    machine.remember(otherwise, machine.at);
    return preferred;
  };
}

function mark(register: number, next: Move): Move {
  return (machine) => {
    machine.set(register, machine.at);
    return next;
  };
}

/** Once the body has matched, it is never tried in another way. */
function committing(compileBody: (end: Move) => Move, next: Move, registers: Registers): Move {
  const height = registers.count++;
  const body = compileBody((machine) => {
    machine.cut(machine.get(height));
    return next;
  });
  return (machine) => {
    machine.set(height, machine.height);
    return body;
  };
}

function look(part: PartOf<"look">, next: Move, registers: Registers): Move {
  function compileBody(end: Move): Move {
    const body = compile(part.body, end, registers);
    return (machine) => {
      for (let left = part.behind; left > 0 && machine.at >= 0; left--, machine.moves++) {
        machine.at = stepBack(machine.text, machine.at);
      }
      return machine.at < 0 ? null : body;
    };
  }
  // If the body matches, the choice to go on without it is forgotten along with its own.
  if (part.isNegated) {
    const fail: Move = () => null;
    return committing((end) => either(compileBody(end), next), fail, registers);
  }

  const place = registers.count++;
  const goBack: Move = (machine) => {
    machine.at = machine.get(place);
    return next;
  };
  return mark(place, committing(compileBody, goBack, registers));
}

function greedyRun(set: CharacterSet, { min, max }: PartOf<"repeat">, next: Move): Move {
  const giveBack: Move = (machine) => {
    machine.at = stepBack(machine.text, machine.at);
    if (machine.note > 1) machine.remember(giveBack, machine.at, machine.note - 1);
    return next;
  };
  return (machine) => {
    const spare = machine.takeMany(set, max) - min;
    if (spare > 0) machine.remember(giveBack, machine.at, spare);
    return spare < 0 ? null : next;
  };
}

function lazyRun(set: CharacterSet, { min, max }: PartOf<"repeat">, next: Move): Move {
  const takeMore: Move = (machine) => {
    if (machine.note >= max || !machine.take(set)) return null;
    machine.remember(takeMore, machine.at, machine.note + 1);
    return next;
  };
  return (machine) => {
    if (machine.takeMany(set, min) < min) return null;
    machine.remember(takeMore, machine.at, min);
    return next;
  };
}

/** As in Python, a round may match nothing, and is then the last. */
function loop(part: PartOf<"repeat">, next: Move, registers: Registers): Move {
  const [rounds, roundStart] = [registers.count++, registers.count++];
  const decide: Move = (machine) => {
    const done = machine.get(rounds);
    if (done < part.min) return round;
    return done < part.max && machine.at !== machine.get(roundStart) ? choose : next;
  };
  const body = compile(part.body, decide, registers);
  const round: Move = (machine) => {
    machine.set(rounds, machine.get(rounds) + 1);
    return body;
  };
  const optionalRound = mark(roundStart, round);
  const choose = part.isLazy ? either(next, optionalRound) : either(optionalRound, next);
  return (machine) => {
    machine.set(rounds, 0);
    machine.set(roundStart, -1);
    return decide;
  };
}

function reference({ group, ignoresCase }: PartOf<"reference">, next: Move): Move {
  return (machine) => {
    const wanted = captured(machine, group);
    if (wanted === null) return null;
    const found = machine.text.slice(machine.at, machine.at + wanted.length);
    machine.at += wanted.length;
    machine.moves += wanted.length;
    const isSame = ignoresCase ? found.toLowerCase() === wanted.toLowerCase() : found === wanted;
    return isSame ? next : null;
  };
}
