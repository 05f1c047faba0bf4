/** Lets others have the floor during a wait for other nodes, which may be waiting for this one. */
export type Yielding = <Result>(wait: () => Promise<Result>) => Promise<Result>;

/** The right to change this host, which runs and the steps that other nodes delegate take in turns. */
export class Floor {
  private last: Promise<void> = Promise.resolve();

  /** First come, first served. Each step of whoever has it is under a time limit. */
  async holding<Result>(work: (yielding: Yielding) => Promise<Result>): Promise<Result> {
    let release = await this.take();
    let isOver = false;
    const yielding: Yielding = async (wait) => {
      release();
      try {
        return await wait();
      } finally {
        release = await this.take();
        // A cancelled run does not wait for its answer.
        if (isOver) release();
      }
    };
    try {
      return await work(yielding);
    } finally {
      isOver = true;
      release();
    }
  }

  private take(): Promise<() => void> {
    const before = this.last;
    return new Promise((granted) => {
      this.last = new Promise((release) => void before.then(() => granted(release)));
    });
  }
}
