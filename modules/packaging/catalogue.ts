// What one step can learn of the repositories, refreshing their lists at most once.
import { hasCode, Problem } from "../../apis/problem.ts";
import { Unknowable, type Host } from "../../engine/module/index.ts";
import { refreshLists, whyOld, whyUnfit } from "./lists.ts";
import { UNFORESEEN, type Manager, type Offer } from "./model.ts";

const NO_REFRESH = "a plan does not refresh the lists";

export interface Freshness {
  cacheAgeMs: number;
  /** Whether the step is about the newest versions, so that old lists would make it lie. */
  isEssential: boolean;
}

export class Catalogue {
  private readonly manager: Manager;
  private readonly host: Host;
  private readonly freshness: Freshness;
  private isRefreshed = false;
  /** Why a refresh failed, if the step went on without it. */
  private failure: Problem | undefined;

  constructor(manager: Manager, host: Host, freshness: Freshness) {
    this.manager = manager;
    this.host = host;
    this.freshness = freshness;
  }

  /** Must come before any question to the manager. */
  async open(): Promise<void> {
    const { manager, host, freshness } = this;
    if (this.isRefreshed) return;
    if (manager.name === "packageKit" && !(await host.fillCache(() => Promise.resolve()))) {
      throw new Unknowable(
        "PackageKit keeps a record of each question, so a plan asks it none",
        UNFORESEEN,
      );
    }
    const unfit = whyUnfit(manager.lists, host);
    const reason = unfit ?? whyOld(manager.lists, freshness.cacheAgeMs);
    if (reason === undefined || (await this.refresh())) return;
    if (unfit !== undefined || freshness.isEssential) {
      throw new Unknowable(`${reason}, and ${NO_REFRESH}`, UNFORESEEN);
    }
    host.note(`${reason}, so a run may find newer versions`);
  }

  /** For a step that asks for fresh lists, whether or not it looks anything up. */
  async freshen(): Promise<void> {
    const { lists } = this.manager;
    const isStale = whyUnfit(lists, this.host) ?? whyOld(lists, this.freshness.cacheAgeMs);
    if (isStale !== undefined && !(await this.refresh())) this.host.note(NO_REFRESH);
  }

  async search(pattern: string): Promise<string[]> {
    await this.open();
    return (await this.manager.search?.(pattern, this.host)) ?? [];
  }

  /** `complain` says what an offer lacks, if anything. Lists that lack something are refreshed. */
  async offers(
    ids: string[],
    complain: (offer: Offer, index: number) => string | undefined,
  ): Promise<Offer[]> {
    await this.open();
    const offers = await this.manager.offers(ids, this.host);
    const lacks = offers.flatMap((offer, index) => complain(offer, index) ?? []).join("; ");
    if (lacks === "") return offers;
    if (this.isRefreshed) {
      throw new Problem({
        code: "NotFound",
        message: this.failure
          ? `${lacks}, after a refresh in which ${this.failure.message}`
          : lacks,
        remedy: 'Correct the step, or add a "packageRepository" before it.',
      });
    }
    if (!(await this.refresh())) throw new Unknowable(`${lacks}, but ${NO_REFRESH}`, UNFORESEEN);
    return this.offers(ids, complain);
  }

  private async refresh(): Promise<boolean> {
    this.isRefreshed = await this.host.fillCache(async () => {
      try {
        await refreshLists(this.manager, this.host);
      } catch (error) {
        // One broken repository is no reason to install nothing from the others.
        if (this.freshness.isEssential || !hasCode(error, "StepFailed")) throw error;
        this.failure = error;
        this.host.note("some package lists could not be refreshed");
      }
    });
    return this.isRefreshed;
  }
}
