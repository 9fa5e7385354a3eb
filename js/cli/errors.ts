/** Failures that end the command with a message, and no stack. */

export const EXIT = { failed: 1, usage: 2, outputsDiffer: 3 } as const;

/** A mistake on the command line. */
export class UsageError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Puts `context` before the message of whatever `body` throws. */
export async function explained<T>(context: string, body: () => T | Promise<T>): Promise<T> {
  try {
    return await body();
  } catch (cause) {
    throw new Error(`${context}: ${messageOf(cause)}`, { cause });
  }
}
