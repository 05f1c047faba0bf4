/** A folder may import only itself and the listed parts of tend. */
function layer(folder, allowed) {
  return {
    name: `${folder}-imports`,
    severity: "error",
    from: { path: `^${folder}/` },
    to: {
      path: "^(apis|cli|client|daemon|engine|modules|runtimes|test|web)/",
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
    layer("web", ["^apis/"]),
    {
      name: "web-imports-only-types",
      severity: "error",
      from: { path: "^web/" },
      to: { path: "^apis/", dependencyTypesNot: ["type-only"] },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true },
    },
    {
      name: "no-development-dependencies",
      severity: "error",
      // The Runtimes' programs and the dashboard are bundled whole, and need nothing beside them.
      from: { pathNot: "^(runtimes|web)/" },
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
