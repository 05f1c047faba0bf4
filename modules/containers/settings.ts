// What a container is told beyond any other program, and what holds for all of them.
import { MiB } from "../../apis/limits.ts";
import type { Settings } from "../programs/settings.ts";

export const MOST_PROCESSES = 1024;
export const TMP_BYTES = 64 * MiB;

export interface Mount {
  source: string;
  target: string;
  writable: boolean;
}

export interface ContainerSettings extends Settings {
  user: string;
  image: string | null;
  memoryBytes: number | null;
  cores: number | null;
  /** Outer ones first. */
  mounts: Mount[];
  /** `none`, `host`, or the path of a namespace. */
  network: string;
}

export interface Identity {
  name: string;
  uid: number;
  gid: number;
}

/** All that an engine needs to make a container. */
export interface Blueprint {
  settings: ContainerSettings;
  hostname: string;
  user: Identity;
  /** A path here is never the host's own namespace. */
  network: string;
}
