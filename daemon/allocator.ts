// By default glibc keeps large blocks that were freed. And the few small ones that other threads
// cache keep all the heap of an engine's thread from being given back once that has ended.
// It reads this variable only as a process starts, so whatever starts a daemon has to set it.
export const ALLOCATOR = {
  variable: "GLIBC_TUNABLES",
  value: "glibc.malloc.tcache_count=0:glibc.malloc.mmap_threshold=131072",
};

/** It is not meant for the programs that the daemon starts. */
export function keepAllocatorToSelf(): void {
  const { variable, value } = ALLOCATOR;
  if (process.env[variable] === value) Reflect.deleteProperty(process.env, variable);
}
