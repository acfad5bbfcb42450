/** The activity was not taken, and nothing of it was stored. */
export class RefusedError extends Error {
  constructor(
    readonly reason: "overloaded" | "wrong-tenant" | "invalid" | "unhandled",
    message: string,
  ) {
    super(message);
  }
}

export const overloaded = () => new RefusedError("overloaded", "The bot is busy.");
