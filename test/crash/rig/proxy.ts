import { hash } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Made once per connection, and shown each chunk from the client. True drops the connection in place of the answer. */
export type Saboteur = () => (sent: Buffer) => boolean;

/** Stands in front of a server on loopback. Requests always get through; some answers do not. */
export async function startProxy(target: string, saboteur: Saboteur) {
  const sockets = new Set<Socket>();
  let lostAnswers = 0;
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: "127.0.0.1", port: Number(new URL(target).port), noDelay: true });
    const losesAnswer = saboteur();
    let isDoomed = false;
    client.on("data", (chunk: Buffer) => {
      isDoomed ||= losesAnswer(chunk);
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      if (!isDoomed) return void client.write(chunk);
      lostAnswers++;
      upstream.destroy();
    });
    for (const [socket, peer] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      sockets.add(socket);
      socket.on("error", () => {});
      socket.on("close", () => {
        sockets.delete(socket);
        peer.end();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = new URL(target);
  url.port = String((server.address() as AddressInfo).port);
  return {
    url: url.href,
    lostAnswers: () => lostAnswers,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** The bot names a prepared statement after its SQL. */
const COMMIT = hash("sha256", "commit", "base64url");
export const isCommit = (sent: Buffer): boolean => sent.includes(COMMIT);
