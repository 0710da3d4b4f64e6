// Telling the daemon from whoever has taken its port.

const bytes = (text: string) => new TextEncoder().encode(text);

const hex = (data: ArrayBuffer) =>
  Array.from(new Uint8Array(data), (byte) => byte.toString(16).padStart(2, "0")).join("");

const hash = async (text: string) => hex(await crypto.subtle.digest("SHA-256", bytes(text)));

/**
 * Whether what answers on this port already knows `token`, which is not sent. The port is part of the proof, so
 * passing the question on to a daemon on another port does not help. Rejects if nothing answers.
 */
export async function isKnownHere(token: string, signal?: AbortSignal): Promise<boolean> {
  const [secret, nonce] = [await hash(token), crypto.randomUUID()];
  const response = await fetch(`/ui/proof/${await hash(secret)}/${nonce}`, { method: "POST", signal });
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes(secret), algorithm, false, ["sign"]);
  const expected = await crypto.subtle.sign("HMAC", key, bytes(`${location.port || "80"} ${nonce}`));
  return (await response.text()) === hex(expected);
}
