// A verifier of Baton exports that follows docs/format.md, and shares no code with Baton.

import { createPublicKey, verify as ed25519 } from "node:crypto";
import { blake3 } from "@noble/hashes/blake3.js";

const hex = (bytes) => Buffer.from(bytes).toString("hex");
const unhex = (text) => Buffer.from(text, "hex");
const utf8 = (text) => Buffer.from(text);
const u64 = (number) => unhex(number.toString(16).padStart(16, "0")).reverse();
const isZero = (digits) => /^0+$/.test(digits);
const fingerprint = (key) => hex(blake3(unhex(key))).slice(0, 32);

function check(holds, rule) {
  if (!holds) throw new Error(rule);
}

function id(digits) {
  const places = [...BigInt(`0x${digits.slice(0, 20)}`).toString(32).padStart(16, "0")];
  return places.map((place) => "0123456789abcdefghjkmnpqrstvwxyz"[parseInt(place, 32)]).join("");
}

function agentId(name) {
  const parts = ["agent", name.toLowerCase()].map(utf8).flatMap((part) => [u64(part.length), part]);
  return hex(blake3(Buffer.concat(parts), { context: utf8("baton 2026-12 derived id") })).slice(0, 20);
}

function signed(key, domain, message, signature) {
  const jwk = { kty: "OKP", crv: "Ed25519", x: unhex(key).toString("base64url") };
  const separated = Buffer.concat([utf8(`${domain}\0`), message]);
  return ed25519(null, separated, createPublicKey({ key: jwk, format: "jwk" }), unhex(signature));
}

function readHeader(bytes) {
  let at = 0;
  const take = (length) => {
    check(at + length <= bytes.length, "short header");
    return bytes.subarray(at, (at += length));
  };
  check(take(1)[0] === 1, "header format");
  const header = {
    writer: hex(take(32)),
    sequence: take(8).readBigUInt64LE(),
    previous: hex(take(32)),
    time: new Date(Number(take(8).readBigInt64LE())).toISOString(),
    kind: take(take(4).readUInt32LE()).toString(),
    workspace: hex(take(10)),
    subject: hex(take(10)),
    parents: hex(take(32 * take(4).readUInt32LE())).match(/.{64}/g) ?? [],
    agent: hex(take(10)),
    key: hex(take(10)),
    commitment: hex(take(32)),
  };
  check(at === bytes.length, "long header");
  return { ...header, hash: hex(blake3(bytes)) };
}

function readEntry(line) {
  const { header, signature, salt, body } = JSON.parse(line);
  const entry = { ...readHeader(unhex(header)), body };
  const spelling = {
    id: id(entry.hash),
    kind: entry.kind,
    subject: id(entry.subject),
    time: entry.time,
    header: hex(unhex(header)),
    signature: hex(unhex(signature)),
    ...(body !== undefined && { salt: hex(unhex(salt)), body }),
  };
  check(JSON.stringify(spelling) === line, "entry spelling");
  check(signed(entry.writer, "baton entry v1", unhex(header), signature), "entry signature");
  check(body === undefined || hex(blake3(utf8(body), { key: unhex(salt) })) === entry.commitment, "body");
  return entry;
}

function checkChains(entries, byHash) {
  check(byHash.size === entries.length, "repeated entry");
  entries.forEach(({ writer, sequence, previous }, index) => {
    const [last, before] = [entries[index - 1], byHash.get(previous)];
    check(!last || last.writer < writer || (last.writer === writer && last.sequence <= sequence), "order");
    check(sequence === 1n ? isZero(previous) : before?.writer === writer && before.sequence === sequence - 1n, "chain");
  });
}

function checkLineage(entries, byHash) {
  for (const { kind, subject, parents } of entries.filter((entry) => entry.kind === "checkpoint/1")) {
    const isSibling = (parent) => parent?.kind === kind && parent.subject === subject;
    check(parents.every((hash) => isSibling(byHash.get(hash))), "lineage");
  }
}

function checkKeys(entries) {
  const [added, revoked] = ["key/1", "key-revoked/1"].map((kind) => entries.filter((entry) => entry.kind === kind));
  const keys = new Map(added.map((entry) => [entry.subject, entry]));
  const precedes = (one, other) => one.writer === other.writer && one.sequence < other.sequence;
  check(keys.size === added.length, "key added twice");
  for (const entry of entries.filter(({ key }) => !isZero(key))) {
    const key = keys.get(entry.key);
    check(key && !precedes(entry, key), "key not added");
    check(!revoked.some((by) => by.subject === entry.key && precedes(by, entry)), "key revoked");
    check(key.body ? agentId(JSON.parse(key.body).agent) === entry.agent : entry.body === undefined, "key's agent");
  }
}

/** Describes a sound export, and throws at any other. */
export function verify(bytes) {
  // The decoder drops a byte order mark.
  const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes).replaceAll("\r\n", "\n");
  const lines = text.split("\n");
  check(lines.pop() === "", "last line feed");
  while (lines.at(-1) === "") lines.pop();

  const closing = lines.pop();
  const { scope, time, signer } = JSON.parse(lines[0]);
  check(JSON.stringify({ baton_export: 1, scope, time, signer: hex(unhex(signer)) }) === lines[0], "opening line");

  const entries = lines.slice(1).map(readEntry);
  const counts = { entries: entries.length, withheld: entries.filter(({ body }) => body === undefined).length };
  const digest = blake3(utf8(`${lines.join("\n")}\n`));
  const signature = hex(unhex(JSON.parse(closing).signature));
  check(JSON.stringify({ ...counts, digest: hex(digest), signature }) === closing, "closing line");
  const message = Buffer.concat([u64(counts.entries), u64(counts.withheld), digest]);
  check(signed(signer, "baton export v1", message, signature), "closing signature");

  const byHash = new Map(entries.map((entry) => [entry.hash, entry]));
  checkChains(entries, byHash);
  checkLineage(entries, byHash);
  checkKeys(entries);
  const signers = [...new Set(entries.map(({ writer }) => writer))].map(fingerprint);
  return { ...counts, exported_by: fingerprint(signer), signers };
}
