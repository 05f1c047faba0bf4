import type { CompiledTaskBook } from "../compile/taskbook.ts";
import type { Coordinator } from "../coordinator.ts";
import type { JobInputs, Read } from "../job.ts";
import { ResultCache } from "../journal/result-cache.ts";
import type { ModuleSet } from "../module/module-set.ts";
import type { EngineSettings } from "../ownership/estate.ts";
import { SecretReader } from "../secrets/reader.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { builtinsOf } from "./builtins.ts";
import { Computer } from "./computer.ts";
import { alone } from "./fleet/alone.ts";
import { Forecast } from "./forecast.ts";
import { HostFacts } from "./host-facts.ts";
import { OtherFacts } from "./other-facts.ts";
import { Commons } from "./roles/commons.ts";
import type { Globals } from "./scope.ts";
import type { ReadOptions } from "./options.ts";
import { mergeVariables, overridesOf } from "./variables.ts";

interface Circumstances {
  secrets: Secrets;
  forecast?: Forecast;
  /** Whether no steps are run. */
  isInquiry?: boolean;
}

/** All that a job's templates can read, and the record of what they have. */
export class Sources {
  readonly reads = new Set<Read>();
  readonly forecast: Forecast;
  readonly facts: HostFacts;
  readonly otherFacts: OtherFacts;
  readonly computer: Computer;
  readonly coordinator: Coordinator;
  readonly secretReader: SecretReader;
  private readonly secrets: Secrets;
  private readonly job: JobInputs;
  private readonly modules: ModuleSet;

  constructor(
    job: JobInputs,
    { modules, stateFolder }: EngineSettings,
    options: ReadOptions,
    { forecast = new Forecast(), secrets, isInquiry = false }: Circumstances,
  ) {
    this.forecast = forecast;
    this.job = job;
    this.modules = modules;
    this.facts = new HostFacts(options.signal);
    const others = job.inputs.nodes.map(({ name }) => name).filter((it) => it !== job.inputs.node);
    this.otherFacts = new OtherFacts(others, options);
    const cache = new ResultCache(stateFolder, { isReadOnly: job.isPlan });
    const coordinator = (this.coordinator = options.coordinator ?? alone(job, stateFolder));
    this.secrets = secrets;
    const secretReader = (this.secretReader = new SecretReader(job.inputs, this.reads, secrets));
    const parts = { job, cache, coordinator, forecast, secrets, secretReader, isInquiry };
    this.computer = new Computer({ ...parts, options: { ...options, stateFolder } });
  }

  globalsFor({ vars, locals, library }: CompiledTaskBook): Globals {
    const { job, reads } = this;
    for (const read of library.ownModules.reads) reads.add(read);
    const builtins = builtinsOf(job, reads, this.facts.map, this.otherFacts);
    return {
      builtins: builtins.set("secrets", this.secretReader.map),
      secrets: this.secrets,
      variables: mergeVariables(vars, job.inputs, this.modules, this.computer),
      overrides: overridesOf(job.inputs),
      locals,
      loaded: new Map(),
      commons: new Commons(),
      assigned: new Map(),
      files: library.files,
      reads,
    };
  }
}
