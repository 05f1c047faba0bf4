/** In an artifact, this file holds the path of the module that exports the function. */
export const ENTRY_FILE = ".tend-entry";
