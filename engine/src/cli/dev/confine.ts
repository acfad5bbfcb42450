// Loaded into the Playground before it starts. It relays to a bot that has no credentials, yet it would listen on
// every network interface and answer any web page, and it has no setting for either.
import { type IncomingHttpHeaders, type IncomingMessage, Server } from "node:http";
import { Server as TcpServer } from "node:net";

const LOOPBACK = /^(localhost|127\.0\.0\.1):\d+$/;

function isOwn({ host = "", origin }: IncomingHttpHeaders): boolean {
  return LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);
}

// NODE_OPTIONS also reaches npx, and whatever opens the browser.
if (/agentsplayground([\\/]cli\.js)?$/.test(process.argv[1] ?? "")) {
  const { listen } = TcpServer.prototype;
  TcpServer.prototype.listen = function (this: TcpServer, port: unknown, ...rest: unknown[]) {
    return Reflect.apply(listen, this, [
      port,
      "127.0.0.1",
      ...rest.filter((argument) => typeof argument === "function"),
    ]);
  };

  const { emit } = Server.prototype;
  Server.prototype.emit = function (this: Server, event: string, ...details: unknown[]) {
    const request = details[0] as IncomingMessage;
    if (!["request", "upgrade"].includes(event) || isOwn(request.headers))
      return Reflect.apply(emit, this, [event, ...details]);
    request.socket.end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    return true;
  };

  // npx and a shell stand between this process and `npm run dev`, so a signal may not arrive. A closed pipe always does.
  process.stdin.on("end", () => process.exit()).resume();
}
