// Libraries load these of Node's modules as they are set up, and most commands then never use them.
const SELDOM_USED = /^(?:node:)?(?:child_process|dgram|dns|dns\/promises|https?|tls|zlib)$/;

/** Gives a `require` that loads each of those only when something of it is asked for. */
exports.deferringBuiltIns = (load) => (name) => {
  if (!SELDOM_USED.test(name)) return load(name);
  let loaded;
  const real = () => (loaded ??= load(name));
  const traps = {
    get: (_, key) => real()[key],
    set: (_, key, value) => Reflect.set(real(), key, value),
    has: (_, key) => key in real(),
    ownKeys: () => Reflect.ownKeys(real()),
    getOwnPropertyDescriptor: (_, key) => {
      const descriptor = Object.getOwnPropertyDescriptor(real(), key);
      return descriptor && { ...descriptor, configurable: true };
    },
  };
  return new Proxy({}, traps);
};

/**
 * TLS asks whether each host is an IPv6 address, and Node's pattern for that takes
 * milliseconds to compile. Text without a colon is none.
 */
exports.spareAddressPattern = (net) => {
  const { isIP, isIPv4, isIPv6 } = net;
  const hasNoColon = (text) => typeof text === "string" && !text.includes(":");
  net.isIPv6 = (text) => !hasNoColon(text) && isIPv6(text);
  net.isIP = (text) => (hasNoColon(text) && !isIPv4(text) ? 0 : isIP(text));
};
