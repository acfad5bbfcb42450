import { cancelRequestsOfRun, endAsUndeliverable, redrawCard } from "../approvals/endings.ts";
import type { Hooks } from "../kernel/kernel.ts";
import { queueNotice } from "../messaging/outbox.ts";
import { announce } from "./callers.ts";

/** Joins the layers. Each process has its own, so that an extension can add to them. */
export const createHooks = (): Hooks => ({
  tell: queueNotice,
  withdrawRequests: cancelRequestsOfRun,
  runEnded: announce,
  runFinished: async () => {},
  undeliverable: endAsUndeliverable,
  outdated: redrawCard,
});
