import { constants, createReadStream, existsSync, openSync, writeFileSync } from "node:fs";

/** One that is free. It ends in "~", which no `conf.d` takes in. */
export function backupNameOf(path: string): string {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  const time = local.toISOString().slice(0, 19).replace("T", "@");
  let number = process.pid;
  while (existsSync(`${path}.${number}.${time}~`)) number += 1;
  return `${path}.${number}.${time}~`;
}

/** For a file that is too large to hold. */
export async function copyInto(descriptor: number, path: string): Promise<void> {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  for await (const chunk of createReadStream(path, { fd }))
    writeFileSync(descriptor, chunk as Buffer);
}
