import { Problem } from "../../apis/problem.ts";

/** A request's body, which is refused as soon as it is known to be too large. */
export async function bodyOf(request: Request, mostBytes: number): Promise<Buffer> {
  const refuseIfOver = (bytes: number): void => {
    if (bytes <= mostBytes) return;
    const message = `the request's body holds more than ${mostBytes / 1024} KiB`;
    throw new Problem({ code: "LimitExceeded", message, remedy: "Send less." });
  };
  refuseIfOver(Number(request.headers.get("content-length") ?? 0));

  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    for await (const chunk of (request.body ?? []) as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      refuseIfOver((bytes += chunk.length));
    }
  } catch (cause) {
    if (cause instanceof Problem) throw cause;
    const message = "the request's body was cut short";
    throw new Problem({ code: "Syntax", message, remedy: "Send it again.", cause });
  }
  return Buffer.concat(chunks);
}
