import { setTimeout as sleep } from "node:timers/promises";
import type { BotProcess } from "../../support/bot-process.ts";
import type { Rig } from "../rig/index.ts";
import type { Random } from "./random.ts";
import type { Tally } from "./tally.ts";

type Settings = { DATABASE_URL: string; VERSION: "1" | "2" };
type Server = { down(): Promise<unknown>; up(): Promise<unknown> };

/** The bot's instances, and the harm that is done to them. */
export class Fleet {
  /** Those that a load balancer would send to. */
  readonly serving = new Set<BotProcess>();
  /** Exits that nobody asked for, and drains that did not end cleanly. */
  readonly badExits: string[] = [];
  readonly #settings = new Map<BotProcess, Settings>();
  /** Whether any instance has had the new version yet. */
  isDeploying = false;

  constructor(
    private readonly rig: Rig,
    private readonly tally: Tally,
    private readonly postgres?: Server,
  ) {}

  async add(settings: Settings): Promise<void> {
    // A lost commit answer or a busy database can fail a start, and a host would try again.
    const start = (triesLeft: number): Promise<BotProcess> =>
      this.rig.start(settings).catch((error: Error) => {
        if (triesLeft === 0 || !error.message.includes("database is unavailable")) throw error;
        this.tally.add("starts that failed for want of the database");
        return start(triesLeft - 1);
      });
    const bot = await start(20);
    this.#settings.set(bot, settings);
    this.serving.add(bot);
    void bot.exited.then((code) => {
      this.serving.delete(bot);
      if (code !== 0 && code !== null) this.badExits.push(`exit code ${code}: ${bot.complaints.slice(-20).join("\n")}`);
    });
  }

  /**
   * Does one harm after another until `progress` is 1. The order is fixed, so that a short run meets every kind; the
   * moments are random. Through the middle of the run, one instance still has the old version.
   */
  async torment(random: Random, progress: () => number): Promise<void> {
    const { postgres } = this;
    const victim = () => random.pick([...this.serving]);
    const kill = () => this.#replace(victim(), "SIGKILL");
    const drain = () => this.#replace(victim(), "SIGTERM");
    const restart = (server: Server) => () => this.#restart(server, random.between(0, 2000));
    const freeze = () => this.#freeze(victim(), random.between(1000, 15_000));
    const harms = postgres
      ? [kill, restart(postgres), drain, kill, kill, kill, freeze, kill]
      : [kill, drain, kill, kill, kill, kill];
    const deploys = [
      { at: 0.3, leaving: postgres ? 1 : 0 },
      { at: 0.7, leaving: 0 },
    ];
    let harmMs = 0;
    for (let round = 0; progress() < 1 || round < 3 || deploys.length > 0; round++) {
      // On a busy machine a start is slow, and the bot needs as long again to get some work done.
      await sleep(random.between(100, postgres ? 3000 : 1500) + Math.min(harmMs, 5000));
      const startedAt = Date.now();
      await harms[round % harms.length]?.();
      harmMs = Date.now() - startedAt;
      if (deploys[0] && progress() >= deploys[0].at) await this.#deploy(deploys.shift()?.leaving ?? 0);
    }
  }

  /** As a host does it: the new instance serves before the old one is told to stop. */
  async #deploy(leaving: number): Promise<void> {
    const old = [...this.serving].filter((bot) => this.#settings.get(bot)?.VERSION === "1");
    for (const bot of old.slice(leaving)) {
      await this.add({ ...(this.#settings.get(bot) as Settings), VERSION: "2" });
      this.isDeploying = true;
      await sleep(1500);
      this.tally.add("instances upgraded");
      this.serving.delete(bot);
      await bot.kill("SIGTERM");
    }
  }

  async stop(): Promise<void> {
    await Promise.all([...this.serving].map((bot) => bot.kill("SIGTERM")));
  }

  async #replace(bot: BotProcess, signal: "SIGKILL" | "SIGTERM"): Promise<void> {
    this.tally.add(signal);
    this.serving.delete(bot);
    await bot.kill(signal);
    await this.add(this.#settings.get(bot) as Settings);
  }

  async #restart(postgres: Server, downMs: number): Promise<void> {
    this.tally.add("database crashes");
    await postgres.down();
    await sleep(downMs);
    await postgres.up();
  }

  async #freeze(bot: BotProcess, frozenMs: number): Promise<void> {
    this.tally.add("freezes");
    bot.signal("SIGSTOP");
    this.serving.delete(bot);
    await sleep(frozenMs);
    bot.signal("SIGCONT");
    this.serving.add(bot);
    // A step that lands after its clean-up is cleaned up again only if its process lives to say so.
    await sleep(5000);
  }
}
