const TEMPLATE_PART = /\{\{.*?\}\}|\{#.*?#\}|\{%.*%\}/s;

/** All that a templated name could become, as far as can be told without rendering it. */
export class Wildcard {
  /** The text before, between and after its expressions. */
  private readonly parts: string[];

  constructor(template: string) {
    this.parts = template.split(TEMPLATE_PART);
  }

  /** Whether it has no word of its own to go by, like `{{ name }}` or `{{ folder }}/{{ name }}`. */
  get isVague(): boolean {
    return this.parts.length > 1 && this.parts.every((part) => !/[\p{L}\p{N}]/u.test(part));
  }

  /** The text before its first expression. */
  get prefix(): string {
    return this.parts[0] ?? "";
  }

  /** One for each name along a path. */
  segments(): Wildcard[] {
    const names = this.parts.join("{{}}").split("/");
    return names.map((name) => new Wildcard(name));
  }

  matches(name: string): boolean {
    const { parts, prefix } = this;
    if (parts.length === 1) return name === prefix;
    if (!name.startsWith(prefix)) return false;

    let position = prefix.length;
    for (const part of parts.slice(1, -1)) {
      const found = name.indexOf(part, position);
      if (found === -1) return false;
      position = found + part.length;
    }
    return name.slice(position).endsWith(parts.at(-1) ?? "");
  }
}
