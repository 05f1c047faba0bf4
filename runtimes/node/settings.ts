/** A variable that tend sets for a Runtime's programs. Without it they cannot go on. */
export function setting(name: string): string {
  const value = process.env[name];
  if (value) return value;
  console.error(`${name} is not set. This program is meant to be started by tend.`);
  process.exit(2);
}
