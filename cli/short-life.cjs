// Node 20 hands a function to its optimising compiler so soon that a command spends a seventh of its
// processor time on set-up code that never runs again. Later versions wait longer by themselves.
const IS_EAGER = process.versions.v8.startsWith("11.3.");

const USUAL = "--ticks-before-optimization=3 --max-bytecode-size-for-early-opt=81";
const PATIENT = "--ticks-before-optimization=20 --max-bytecode-size-for-early-opt=0";

/**
 * Gives the `require` to go on with. V8 takes bytecode only under the flags that it was made with,
 * so the usual ones hold while Node loads its own modules, and at the exit, when tend's is kept.
 */
exports.tuneForShortLife = (load) => {
  if (!IS_EAGER) return load;
  const { setFlagsFromString } = require("node:v8");
  const loaded = new Map();
  const loadAsUsual = (name) => {
    setFlagsFromString(USUAL);
    try {
      return load(name);
    } finally {
      setFlagsFromString(PATIENT);
    }
  };

  process.prependListener("exit", () => setFlagsFromString(USUAL));
  setFlagsFromString(PATIENT);
  return (name) => {
    if (!loaded.has(name)) loaded.set(name, loadAsUsual(name));
    return loaded.get(name);
  };
};
