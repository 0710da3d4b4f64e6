// Checks that the server on this port is the real daemon, and not another program that has taken the port.

const bytes = (text: string) => new TextEncoder().encode(text);

const hex = (data: ArrayBuffer) =>
  Array.from(new Uint8Array(data), (byte) => byte.toString(16).padStart(2, "0")).join("");

const hash = async (text: string) => hex(await crypto.subtle.digest("SHA-256", bytes(text)));

/**
 * Whether the server on this port can prove that it already knows `token`, which is not sent. The proof covers the
 * port, so an impostor cannot relay the challenge to the real daemon. Rejects if nothing answers.
 */
export async function isKnownHere(token: string, signal?: AbortSignal): Promise<boolean> {
  const [secret, nonce] = [await hash(token), crypto.randomUUID()];
  const response = await fetch(`/ui/proof/${await hash(secret)}/${nonce}`, { method: "POST", signal });
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes(secret), algorithm, false, ["sign"]);
  const expected = await crypto.subtle.sign("HMAC", key, bytes(`${location.port || "80"} ${nonce}`));
  return (await response.text()) === hex(expected);
}
