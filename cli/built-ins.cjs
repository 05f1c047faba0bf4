// Libraries load these of Node's modules as they are set up, and most commands then never use them.
const SELDOM_USED = /^(?:node:)?(?:child_process|dgram|dns|dns\/promises|https?|zlib)$/;

/** Gives a `require` that loads each of those only when something of it is asked for. */
exports.deferringBuiltIns = (load) => (name) => {
  if (!SELDOM_USED.test(name)) return load(name);
  const traps = {
    get: (_, key) => load(name)[key],
    set: (_, key, value) => Reflect.set(load(name), key, value),
    has: (_, key) => key in load(name),
    ownKeys: () => Reflect.ownKeys(load(name)),
    getOwnPropertyDescriptor: (_, key) => {
      const descriptor = Object.getOwnPropertyDescriptor(load(name), key);
      return descriptor && { ...descriptor, configurable: true };
    },
  };
  return new Proxy({}, traps);
};
