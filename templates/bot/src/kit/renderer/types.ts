import type { LinkAction, SubmitAction } from "../envelope.ts";

export type CardButton = (SubmitAction | LinkAction) & { mode?: "secondary" };

export const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
