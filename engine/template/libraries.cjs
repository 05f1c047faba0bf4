// Libraries that few templates need. Rendering cannot await an import, and a `require` inside a
// function is bundled like any other but runs only when it is called.
exports.bcrypt = () => require("bcryptjs");
exports.entities = () => require("entities/decode");
exports.yaml = () => require("yaml");
