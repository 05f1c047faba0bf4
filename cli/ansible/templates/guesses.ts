// What an expression may yield, as far as the project's own definitions tell.
import { isMap, textOf, type Value } from "../../../apis/values/value.ts";
import type { Expr, Statement } from "../../../engine/template/syntax/tree.ts";
import { hasTemplateSyntax } from "../../../engine/template/index.ts";
import type { Importing } from "../importing.ts";
import type { Knowledge } from "../knowledge.ts";
import { ofCall, ofFilter, ofOperation } from "./operations.ts";
import { distinct, type Guess, joined, looksLiteral, OF_PROJECT } from "./samples.ts";
import { ofKind, sampleOf, SOME_TEXT, text, UNKNOWN } from "./samples.ts";
import { accessOf, appliedName, rootOf, soleExpressionOf } from "./shapes.ts";
import { parsed, Source } from "./source.ts";
import { kindOfBuiltin, kindOfResultField, TEXT_FILTERS } from "./yields.ts";

const guessers = new WeakMap<Importing, Guesser>();

export function guesserOf(importing: Importing): Guesser {
  const guesser = guessers.get(importing) ?? new Guesser(importing.knowledge);
  guessers.set(importing, guesser);
  return guesser;
}

/** The texts that a value, or any item of it, may come to. `ANY_TEXT` stands for what is not known. */
export function samplesOf(value: Value, importing: Importing): string[] {
  const guesser = guesserOf(importing);
  return guesser.ofValue(value).flatMap((guess) => {
    const items = Array.isArray(guess.written) ? guess.written : undefined;
    return items?.flatMap((item) => guesser.ofValue(item).map(sampleOf)) ?? [sampleOf(guess)];
  });
}

export class Guesser {
  private readonly knowledge: Knowledge;
  private readonly known = new Map<string, Guess[]>();

  constructor(knowledge: Knowledge) {
    this.knowledge = knowledge;
  }

  /** Of a variable with this definition, as Ansible would read it. */
  ofValue(value: Value): Guess[] {
    if (value === null) return [{ kind: "none" }];
    if (typeof value === "boolean") return [{ kind: "boolean" }];
    if (Array.isArray(value) || isMap(value)) return [{ kind: "collection", written: value }];
    if (typeof value === "bigint" || typeof value === "number") return [{ kind: "number" }];
    if (typeof value !== "string" || !hasTemplateSyntax(value)) return [text(textOf(value) ?? "")];
    return this.once(`{${value}`, () => {
      const root = parsed(() => Source.ofTemplate(value))?.root;
      if (!root) return UNKNOWN;
      const sole = soleExpressionOf(root);
      if (TEXT_FILTERS.has(appliedName(sole, "Filter"))) return [text(SOME_TEXT)];
      return (sole ? this.of(sole) : this.printedBy(root)).map((guess) =>
        looksLiteral(guess)
          ? { kind: /^[TF]/.test(guess.sample ?? "") ? "boolean" : "collection" }
          : guess,
      );
    });
  }

  of(node: Expr): Guess[] {
    switch (node.typename) {
      case "Literal":
        return typeof node.value === "string" ? [text(node.value)] : this.ofValue(node.value);
      case "Symbol":
        return this.ofName(node.value);
      case "List":
      case "Tuple":
      case "Dict":
        return [{ kind: "collection" }];
      case "Attribute":
      case "Subscript":
        return this.ofEntry(node.target, accessOf(node)?.name);
      case "Filter":
        return ofFilter(
          node.input,
          appliedName(node, "Filter"),
          node.applied.args.positional,
          this,
        );
      case "Test":
      case "Compare":
      case "Not":
        return [{ kind: "boolean" }];
      case "And":
      case "Or":
        return this.ofAny([node.left, node.right]);
      case "InlineIf":
        return node.else_ ? this.ofAny([node.body, node.else_]) : [...this.of(node.body), text("")];
      case "Concat":
        return joined(this.of(node.left), this.of(node.right));
      case "Add":
      case "Mul":
      case "Mod":
        return ofOperation(this.of(node.left), this.of(node.right), node.typename === "Add");
      case "Call":
        return ofCall(node);
      case "Slice":
      case "Embedded":
        return UNKNOWN;
      default:
        return [{ kind: "number" }];
    }
  }

  /** The texts that a part of a template may print. */
  printedBy(node: Statement | null): Guess[] {
    if (node?.typename === "NodeList") {
      return node.children.reduce((sum, child) => joined(sum, this.printedBy(child)), [text("")]);
    }
    if (node?.typename === "If") {
      return distinct([...this.printedBy(node.body), ...this.printedBy(node.else_)]);
    }
    if (node?.typename === "For" || node?.typename === "With") return this.printedBy(node.body);
    if (node?.typename !== "Output") return [text("")];
    const [child] = node.children;
    return child.typename === "TemplateData" ? [text(child.value)] : this.of(child);
  }

  ofAny(nodes: Expr[]): Guess[] {
    return distinct(nodes.flatMap((node) => this.of(node)));
  }

  private ofName(name: string): Guess[] {
    const { knowledge } = this;
    if (name === "omit") return [text("@omit")];
    if (/^(?:role_path|playbook_dir|inventory_dir)$/.test(name)) return [text(OF_PROJECT)];
    if (!knowledge.isDefined(name)) {
      const isGiven = /^(?:ansible_|hostvars$|groups$|group_names$)/.test(name);
      return (
        ofKind(kindOfBuiltin(name.replace(/^ansible_/, ""))) ?? [
          { kind: isGiven ? "unknown" : "absent" },
        ]
      );
    }
    return this.once(name, () => [
      ...knowledge.valuesOf(name).flatMap((value) => this.ofValue(value)),
      ...knowledge.loopsOf(name).flatMap((items) => this.ofItems(this.ofValue(items))),
      ...(this.isRegistered(name) ? [{ kind: "collection" as const }] : []),
    ]);
  }

  isRegistered(name: string): boolean {
    return this.knowledge.assignersOf(name).some((module) => module !== "set_fact");
  }

  ofItems(lists: Guess[]): Guess[] {
    return lists.flatMap(({ written }) => {
      return Array.isArray(written) ? written.flatMap((item) => this.ofValue(item)) : UNKNOWN;
    });
  }

  private ofEntry(target: Expr, name: string | undefined): Guess[] {
    const root = rootOf(target) ?? "";
    if (name !== undefined && (root === "ansible_facts" || root === "hostvars")) {
      const isVariable = root === "hostvars" && target.typename === "Subscript";
      return isVariable ? this.ofName(name) : (ofKind(kindOfBuiltin(name)) ?? UNKNOWN);
    }
    const owners = this.of(target);
    const found = owners.flatMap(({ written }) => {
      if (!isMap(written))
        return name === undefined && written ? this.ofItems([{ kind: "collection", written }]) : [];
      const parts = name === undefined ? [...written.values()] : [written.get(name)];
      return parts.flatMap((part) => (part === undefined ? [] : this.ofValue(part)));
    });
    if (found.length > 0 && owners.every(({ written }) => written)) return distinct(found);
    if (name === undefined) return UNKNOWN;
    const field = ofKind(kindOfResultField(name)) ?? [];
    if (this.isRegistered(root) || root.startsWith("ansible_"))
      return field.length > 0 ? field : UNKNOWN;
    const elsewhere = this.once(`.${name}`, () =>
      this.knowledge.entriesNamed(name).flatMap((value) => this.ofValue(value)),
    );
    const all = distinct([...found, ...field, ...elsewhere]);
    return all.length > 0 ? all : [{ kind: "absent" }];
  }

  /** A definition that is built on itself adds nothing to what it may be. */
  private once(key: string, guess: () => Guess[]): Guess[] {
    const known = this.known.get(key);
    if (known) return known;
    this.known.set(key, []);
    const guesses = distinct(guess());
    this.known.set(key, guesses);
    return guesses;
  }
}
