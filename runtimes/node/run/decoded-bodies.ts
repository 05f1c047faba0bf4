// fetch() decompresses a body but keeps the headers that describe it as compressed. A function that
// passes both on, as they are or in `new Response(body, upstream)`, would send a broken answer.
const UNDERSTOOD = /^(?:\s*(?:gzip|x-gzip|deflate|br|zstd)\s*(?:,|$))+$/i;

const decoded = new WeakSet<object>();

export function watchFetch(): void {
  const builtIn = globalThis.fetch;
  globalThis.fetch = async function fetch(input, init) {
    const response = await builtIn(input, init);
    const encoding = response.headers.get("content-encoding") ?? "";
    if (response.body && UNDERSTOOD.test(encoding)) decoded.add(response.body);
    return response;
  };
}

export function wasDecoded({ body }: Response): boolean {
  return body !== null && decoded.has(body);
}
