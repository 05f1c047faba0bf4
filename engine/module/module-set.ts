import type { Module } from "./module.ts";

/** Modules by name. Each is made when it is first asked for, as a TaskBook uses few of them. */
export class ModuleSet implements Iterable<Module> {
  private readonly makers: Map<string, () => Module>;
  private readonly made = new Map<string, Module>();

  constructor(makers: Iterable<[name: string, make: () => Module]>) {
    this.makers = new Map(makers);
  }

  has(name: string): boolean {
    return this.makers.has(name);
  }

  get(name: string): Module | undefined {
    const make = this.makers.get(name);
    return make && this.makeOnce(name, make);
  }

  names(): string[] {
    return [...this.makers.keys()];
  }

  /** Takes the place of any other of its name. */
  add(module: Module): void {
    this.makers.set(module.name, () => module);
    this.made.delete(module.name);
  }

  copy(): ModuleSet {
    return this.map((module) => module);
  }

  map(change: (module: Module) => Module): ModuleSet {
    return new ModuleSet(
      [...this.makers].map(([name, make]) => [name, () => change(this.makeOnce(name, make))]),
    );
  }

  *[Symbol.iterator](): Iterator<Module> {
    for (const [name, make] of this.makers) yield this.makeOnce(name, make);
  }

  private makeOnce(name: string, make: () => Module): Module {
    const module = this.made.get(name) ?? make();
    this.made.set(name, module);
    return module;
  }
}
