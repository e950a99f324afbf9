import { createHash, createPrivateKey, sign } from "node:crypto";
import { addAuthenticator, expect, kubectl, test } from "./support/index.ts";

const sha256 = (bytes: string | Buffer) => createHash("sha256").update(bytes).digest();
/** The user was present, and verified. */
const FLAGS = 0x05;

test("a counter may stay at zero but not go back, and a challenge works once, across a restart too", async ({
  page,
  holdfast,
  request,
}) => {
  const authenticator = await addAuthenticator(page);
  await page.goto(await holdfast.enroll("counter@example.com"));
  await page.getByRole("button", { name: "Create passkey" }).click();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  const [credential] = await authenticator.credentials();
  await page.close();
  if (!credential) throw new Error("no passkey was made");
  const id = Buffer.from(credential.credentialId, "base64");
  const key = createPrivateKey({ key: Buffer.from(credential.privateKey, "base64"), format: "der", type: "pkcs8" });
  const headers = { origin: holdfast.url };

  /** Signs as the authenticator would, but with any counter. */
  async function answer(counter: number) {
    const begun = await request.post("/actions/passkey/begin-sign-in", { headers, form: { token: "" } });
    const ceremony = (await begun.json()) as { id: string; options: string };
    const { challenge } = JSON.parse(ceremony.options) as { challenge: string };
    const clientData = Buffer.from(JSON.stringify({ type: "webauthn.get", challenge, origin: holdfast.url }));
    const data = Buffer.concat([sha256("localhost"), Buffer.from([FLAGS, 0, 0, 0, counter])]);
    const digest = key.asymmetricKeyType === "ed25519" ? null : "sha256";
    const response = {
      authenticatorData: data.toString("base64url"),
      clientDataJSON: clientData.toString("base64url"),
      signature: sign(digest, Buffer.concat([data, sha256(clientData)]), key).toString("base64url"),
    };
    const rawId = id.toString("base64url");
    return { ceremony: ceremony.id, credential: JSON.stringify({ id: rawId, rawId, type: "public-key", response }) };
  }
  const finish = async (form: Record<string, string>) =>
    (await request.post("/actions/passkey/finish-sign-in", { headers, form })).status();

  const name = sha256(id).toString("hex").slice(0, 40);
  const reset = [
    "-n",
    holdfast.namespace,
    "patch",
    "userpasskey",
    name,
    "--type=merge",
    "-p",
    '{"spec":{"signCount":0}}',
  ];
  expect((await kubectl("admin", reset)).success).toBe(true);
  await expect.poll(async () => finish(await answer(0))).toBe(200);

  const [used, begun] = [await answer(0), await answer(0)];
  expect(await finish(used)).toBe(200);
  await holdfast.restart();
  expect([await finish(used), await finish(begun), await finish(begun)]).toEqual([401, 200, 401]);

  const outcomes = [];
  for (const counter of [7, 7, 3, 0, 8]) outcomes.push(await finish(await answer(counter)));
  expect(outcomes).toEqual([200, 401, 401, 401, 200]);
});
