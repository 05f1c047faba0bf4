// What Triggers keep in the store. A change to these shapes needs a new STORE_FORMAT.

/** The last Event that a Trigger has dealt with. Its id is the Trigger's. */
export interface CursorRecord {
  generation: number;
  revision: number;
  /** Of the Event, since one transaction may raise several. */
  id: string;
}

/** An Event, as a Trigger acts on it. */
export interface Sighting {
  /** The text of what templates see as `event`. */
  event: string;
  node?: string;
  /** The Triggers whose Runs led to it, first to last. */
  chain: string[];
}

/** How things stand with one group of a Trigger. Times are milliseconds since the epoch. */
export interface TallyRecord {
  /** When the Events that count so far came, under this generation of the Trigger. */
  hits: number[];
  generation: number;
  /** Enough have come, and it waits out its `debounce`. */
  pending?: Sighting & { count: number; since: number; dueAt: number };
  coolsAt?: number;
  /** For the breaker. */
  fired?: { count: number; since: number };
}

/** A call that is yet to be made. Its id is the Trigger's or CronJob's, and a name that sorts by age. */
export interface DeliveryRecord extends Sighting {
  attempts: number;
  /** The Function to call. Without one it is the webhook. */
  function?: string;
}
