// What the reference says of several queries.

export const ON_PLANNED_PATHS =
  "A plan sees what its earlier steps would have done to files, but not such things as the times " +
  "that they would leave. After a command or a package that it has not run or installed, the step " +
  "is `unknown`.";
