/** What is at fault, why, and what to do about it. */
export interface Fault {
  /** The file or option at fault. */
  subject: string;
  /** A clause in lower case, without a full stop. */
  cause: string;
  /** A sentence, without its full stop. */
  remedy: string;
}

/** Every failure of driftloupe, other than a cancellation, is one of these. */
export class DriftloupeError extends Error implements Fault {
  override readonly name = "DriftloupeError";
  readonly subject: string;
  override readonly cause: string;
  readonly remedy: string;

  constructor({ subject, cause, remedy }: Fault) {
    super(`${subject}: ${cause}. ${remedy}.`);
    this.subject = subject;
    this.cause = cause;
    this.remedy = remedy;
  }
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
