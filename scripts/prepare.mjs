// npm runs this before it packs, and after it installs from git. A global install from git has not
// been given the build tools.
import { build, hasBuildTools, install } from "./project.mjs";

if (!hasBuildTools()) install();
build("--types");
