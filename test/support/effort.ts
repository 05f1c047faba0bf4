// CI has two cores for 25 minutes, so it takes a sample of what is tried in many variations.
const IS_THOROUGH = Boolean(process.env["TEND_THOROUGH"]);

/** The usual, or with `TEND_THOROUGH=1` the whole. */
export function effort<Amount>(usual: Amount, whole: Amount): Amount {
  return IS_THOROUGH ? whole : usual;
}
