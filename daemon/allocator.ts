// By default glibc gives each thread a heap of its own, and keeps large blocks that were freed.
// It reads this variable only as a process starts, so whatever starts a daemon has to set it.
export const ALLOCATOR = {
  variable: "GLIBC_TUNABLES",
  value: "glibc.malloc.arena_max=2:glibc.malloc.mmap_threshold=131072",
};

/** It is not meant for the programs that the daemon starts. */
export function keepAllocatorToSelf(): void {
  const { variable, value } = ALLOCATOR;
  if (process.env[variable] === value) Reflect.deleteProperty(process.env, variable);
}
