import type { Message } from "@bufbuild/protobuf";

export type Fields<Shape> = Omit<Shape, keyof Message>;

/** A message without what protobuf has added to it. */
export function plain<Shape extends Message>(message: Shape): Fields<Shape> {
  const fields = Object.entries(message).filter(([name]) => !name.startsWith("$"));
  return Object.fromEntries(fields) as Fields<Shape>;
}
