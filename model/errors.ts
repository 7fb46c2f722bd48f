/** What the user gave us is wrong: a file, a flag or a name. Exit code 2. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

/** The machine lacks something, or a program that we depend on failed. Exit code 3. */
export class EnvironmentError extends Error {
  override readonly name = 'EnvironmentError';
}

/** Thrown for a client's request that certainly had no effect. After any other error the outcome is unknown. */
export class Refused extends Error {}

/** A refusal that names another member as the one to ask. */
export class Redirected extends Refused {
  constructor(
    message: string,
    readonly node: string,
  ) {
    super(message);
  }
}

/** Thrown for an answer which suggests that the client's settings do not fit the service. The outcome is unknown. */
export class Misconfigured extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

/** The result of `action`, or nothing if it throws. */
export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
