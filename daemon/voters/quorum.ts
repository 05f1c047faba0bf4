import type { StoreStatus } from "../store/store.ts";

export interface Count {
  voters: number;
  /** The voters that do not answer. */
  silent: string[];
  /** How many more could be lost. Below 0, there is no quorum. */
  margin: number;
}

/** As it would be without the member `except`. */
export function countOf({ members }: Pick<StoreStatus, "members">, except?: string): Count {
  const voters = members.filter(({ name, isLearner }) => !isLearner && name !== except);
  const silent = voters.filter(({ isReachable }) => !isReachable).map(({ name }) => name);
  const needed = Math.floor(voters.length / 2) + 1;
  return { voters: voters.length, silent, margin: voters.length - silent.length - needed };
}
