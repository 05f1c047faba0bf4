export { startGossip, type Gossip, type GossipOptions } from "./driver.ts";
export type { Health, Member, Peer } from "./member.ts";
export { DEFAULT_TUNING, type Tuning } from "./timing.ts";
export { Isolation } from "./isolation.ts";
