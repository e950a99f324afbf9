import { once } from "node:events";
import { createServer, request } from "node:http";

/** A proxy that gives each request to the next of the ports in turn. Returns what closes it. */
export async function balance(port: number, targets: number[]): Promise<() => void> {
  let turn = 0;
  const server = createServer((incoming, reply) => {
    const { method, url: path, headers } = incoming;
    const target = { host: "127.0.0.1", port: targets[turn++ % targets.length], method, path, headers };
    const outgoing = request(target, (answer) => {
      reply.writeHead(answer.statusCode ?? 502, answer.rawHeaders).flushHeaders();
      answer.on("error", () => reply.destroy()).pipe(reply);
    });
    outgoing.on("error", () => reply.destroy());
    reply.on("close", () => reply.writableFinished || outgoing.destroy());
    incoming.pipe(outgoing);
  });
  // A browser must never send on a connection that the proxy is just closing.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  return () => server.close().closeAllConnections();
}
