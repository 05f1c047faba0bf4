/** A hold on the floor, which can be let go of for a while. */
export class Turn {
  private readonly take: () => Promise<() => void>;
  private held: Promise<() => void> | undefined;
  private isAway = false;
  private isOver = false;

  constructor(take: () => Promise<() => void>) {
    this.take = take;
  }

  /** Lets others have the floor during a wait for other nodes, which may be waiting for this one. */
  async yielding<Result>(wait: () => Promise<Result>): Promise<Result> {
    this.release();
    try {
      return await wait();
    } finally {
      if (!this.isAway) await this.hold();
    }
  }

  leave(): void {
    this.isAway = true;
    this.release();
  }

  enter(): Promise<void> {
    this.isAway = false;
    return this.hold();
  }

  end(): void {
    this.isOver = true;
    this.release();
  }

  /** A cancelled run does not wait for its answer, which may so come after its end. */
  private async hold(): Promise<void> {
    if (!this.isOver) await (this.held ??= this.take());
  }

  private release(): void {
    void this.held?.then((release) => release());
    this.held = undefined;
  }
}

/** The right to change this host, which runs and the steps that other nodes delegate take in turns. */
export class Floor {
  private last: Promise<void> = Promise.resolve();

  /** First come, first served. Each step of whoever has it is under a time limit. */
  async holding<Result>(work: (turn: Turn) => Promise<Result>): Promise<Result> {
    const turn = new Turn(() => this.take());
    await turn.enter();
    try {
      return await work(turn);
    } finally {
      turn.end();
    }
  }

  private take(): Promise<() => void> {
    const before = this.last;
    return new Promise((granted) => {
      this.last = new Promise((release) => void before.then(() => granted(release)));
    });
  }
}
