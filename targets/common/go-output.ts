/** How a Go program announces its death. */
export const GO_FATAL_OUTPUT: readonly RegExp[] = [
  /^(panic: .*?)(?: \[recovered.*\])?$/,
  /^(fatal error: .*)/,
];
