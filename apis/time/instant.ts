/** Whether it is a time like 2030-01-31T02:30:00Z, with its offset. */
export function isInstant(written: string): boolean {
  const isShaped = /^\d{4}-\d\d-\d\dT.*(?:Z|[-+]\d\d:\d\d)$/.test(written);
  return isShaped && !Number.isNaN(Date.parse(written));
}
