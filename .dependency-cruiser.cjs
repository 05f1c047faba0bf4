/** A folder may import only itself and the listed parts of tend. */
function layer(folder, allowed) {
  return {
    name: `${folder}-imports`,
    severity: "error",
    from: { path: `^${folder}/` },
    to: {
      path: "^(apis|cli|client|daemon|engine|modules|runtimes|test)/",
      pathNot: [`^${folder}/`, ...allowed],
    },
  };
}

module.exports = {
  forbidden: [
    layer("apis", []),
    layer("client", ["^apis/"]),
    layer("engine", ["^apis/"]),
    layer("modules", ["^apis/", "^engine/module/"]),
    layer("runtimes", []),
    layer("daemon", ["^(apis|client|engine|modules)/"]),
    layer("cli", ["^(apis|client|daemon|engine|modules)/"]),
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true },
    },
    {
      name: "no-development-dependencies",
      severity: "error",
      // The Runtimes' programs are bundled whole, and need nothing installed beside them.
      from: { pathNot: "^runtimes/" },
      to: { dependencyTypes: ["npm-dev", "npm-no-pkg"] },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "node", "default"],
    },
  },
};
