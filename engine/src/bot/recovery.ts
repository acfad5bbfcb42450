import type { WorkingKernel } from "../kernel/kernel.ts";
import type { Tasks } from "../kernel/tasks.ts";
import { abandonHandler } from "../messaging/handler-runner.ts";
import * as handlers from "../store/handlers.ts";
import { DatabaseUnavailableError, type Transaction } from "../store/index.ts";
import * as instances from "../store/instances.ts";
import * as messages from "../store/messages.ts";
import * as runs from "../store/runs.ts";
import * as sendQueues from "../store/send-queues.ts";

type Claim = { id: string; owner: string };

/** Frees work whose owner is not doing it. */
export class Recovery {
  /** Ours according to the store, but not among our tasks: a commit went through and its answer was lost. */
  #strays = new Set<string>();

  constructor(
    private readonly kernel: WorkingKernel,
    private readonly tasks: Tasks,
  ) {}

  readonly #kinds = [
    { list: handlers.leased, free: (tx: Transaction, { id }: Claim) => abandonHandler(this.kernel, tx, id) },
    { list: runs.leased, free: runs.release },
    { list: sendQueues.leased, free: freeSendQueue },
  ];

  async run(): Promise<void> {
    const { db, worker, log } = this.kernel;
    const { claims, living } = await db.read(async (tx) => {
      const claims: (Claim & { free: (tx: Transaction, claim: Claim) => Promise<unknown> })[] = [];
      for (const { list, free } of this.#kinds)
        for (const row of await list(tx, {})) claims.push({ ...(row as Claim), free });
      // Read last: an instance is listed before it claims anything.
      return { claims, living: new Set((await instances.all(tx, {})).map(({ id }) => id)) };
    });

    const busy = this.tasks.takeRecentKeys();
    const suspects = this.#strays;
    const strays = claims.filter(({ id, owner }) => owner === worker.id && !busy.has(id));
    this.#strays = new Set(strays.map(({ id }) => id));
    // A claim is committed a moment before its task starts, so a stray must be seen twice.
    const lost = [
      ...strays.filter(({ id }) => suspects.has(id)),
      ...claims.filter(({ owner }) => owner !== worker.id && !living.has(owner)),
    ];
    for (const { id, owner, free } of lost) {
      await db
        .transaction(async (tx) => {
          // An instance that has come back meanwhile is at work on what it still has.
          if (owner === worker.id || !(await instances.find(tx, { id: owner }))) await free(tx, { id, owner });
        })
        .catch((err) => {
          // One claim that cannot be freed must not hold up the others, or the due work that follows.
          if (err instanceof DatabaseUnavailableError) throw err;
          log.error({ err }, "could not free a claim");
        });
    }
  }
}

async function freeSendQueue(tx: Transaction, claim: Claim): Promise<void> {
  // An owner that is alive after all must not move on to its next message while we mark this one.
  await sendQueues.lock(tx, claim.id);
  if (!(await sendQueues.release(tx, claim))) return;
  const first = await messages.nextToSend(tx, { conversation: claim.id });
  // A request may have been passing a message that fails.
  const passing = first?.retry_at ? await messages.nextRequest(tx, { conversation: claim.id }) : undefined;
  for (const onItsWay of [first, passing]) if (onItsWay) await messages.markUncertain(tx, { id: onItsWay.id });
}
