/** A value that survives being stored or sent as JSON. */
export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json | undefined };

/** A copy of the value as it will read after being stored as JSON. */
export const asStored = (value: unknown): Json | undefined => JSON.parse(JSON.stringify({ value })).value;
