// `node:http2` makes a stream that was broken off look like one that ended. These keep the two apart.
import { constants, type Http2Stream, type OutgoingHttpHeaders } from "node:http2";

export function hasEndedWell(stream: Http2Stream): boolean {
  return !stream.destroyed && !stream.rstCode;
}

/**
 * For a stream that was begun with `waitForTrailers`, as every one with a body must be. Without
 * that, resetting it would first mark its body as complete.
 */
export function endWith(stream: Http2Stream, trailers: OutgoingHttpHeaders): void {
  if (stream.writableEnded || stream.destroyed) return;
  stream.once("wantTrailers", () => {
    try {
      stream.sendTrailers(trailers);
    } catch {
      stream.close(constants.NGHTTP2_INTERNAL_ERROR);
    }
  });
  stream.end();
}

/** What is still waiting to be read would keep a stream that is merely closed from being freed. */
export function reset(stream: Http2Stream, code: number): void {
  if (stream.destroyed) return;
  stream.close(code);
  stream.resume();
}
