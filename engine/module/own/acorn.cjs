// Few TaskBooks have modules of their own. Compiling cannot await an import, and a `require` inside
// a function runs only when it is called.
exports.acorn = () => require("acorn");
