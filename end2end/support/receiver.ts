import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** A loopback server that stands for a webhook or a provider. It answers as `reply` says at the time. */
export async function startReceiver(body: object = {}) {
  const reply = { status: 200, body };
  const received: string[] = [];
  const server = createServer((request, response) => {
    void text(request).then((sent) => {
      received.push(sent);
      response.writeHead(reply.status, { "content-type": "application/json" }).end(JSON.stringify(reply.body));
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, reply, received };
}
