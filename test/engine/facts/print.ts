// Prints the facts that are named, or all that are listed, for a test that sets up a namespace.
import { basicFacts, lazyFacts } from "../../../engine/facts/index.ts";
import { readAll } from "./support.ts";

const facts = lazyFacts();
const names = process.argv.length > 2 ? process.argv.slice(2) : facts.keys();
console.log(JSON.stringify({ ...(await readAll(facts, names)), basic: basicFacts() }));
