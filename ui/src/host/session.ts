// A browser's session with the daemon that served it.

import type { Failure } from "../generated/outputs";
import { CallError } from "./host";
import { parseJson } from "./json";
import { isKnownHere } from "./proof";

/**
 * The key of the session token in local storage. That is private to this origin, whereas a cookie would be sent to
 * every port on the host.
 */
const SESSION = "baton.session";

const UNREACHABLE: Failure = {
  code: "DAEMON_UNAVAILABLE",
  cause: "The daemon is not answering.",
  next_step: "If it does not come back, run `baton ui` again.",
};

const signedOut = (cause: string) =>
  new CallError({ code: "UNAUTHENTICATED", cause, next_step: "Run `baton ui` for a new link." });

type Problem = Pick<Failure, "code" | "next_step"> & { detail: string };

export type Post = <T>(path: string, body?: unknown, signal?: AbortSignal) => Promise<T>;

/**
 * Exchanges the sign-in link in the URL, if there is one, for a session. Returns a function that posts requests as the
 * user.
 */
export function beginSession(): Post {
  const link = new URLSearchParams(location.search).get("link");
  /**
   * The renewal token is kept only in memory, since a page served by an impostor on this port could read local storage.
   */
  let renewal: string | undefined;
  let refusal: unknown;

  async function exchange(token: string): Promise<string> {
    const begun = await post<{ session: string; renewal?: string }>("/ui/session", token);
    renewal = begun.renewal ?? renewal;
    localStorage.setItem(SESSION, begun.session);
    return begun.session;
  }

  async function signIn(link: string) {
    history.replaceState(null, "", location.pathname + location.hash);
    if (!(await isKnown(link))) throw signedOut("This link was used already, or has expired.");
    await exchange(link);
  }

  /** Returns a session token that the server has just proved it knows, and that is therefore safe to send. */
  async function provenSession(signal?: AbortSignal): Promise<string> {
    // Read the token from storage each time, so that signing in from another tab also restores this one.
    const session = localStorage.getItem(SESSION);
    if (session && (await isKnown(session, signal))) return session;
    if (renewal && (await isKnown(renewal, signal))) return exchange(renewal);
    if (refusal instanceof CallError) throw refusal;
    throw signedOut("This browser has no session, or its session has ended.");
  }

  const begun = link && signIn(link).catch((error: unknown) => void (refusal = error));
  return async (path, body, signal) => {
    await begun;
    return post(path, await provenSession(signal), body, signal);
  };
}

const isKnown = (token: string, signal?: AbortSignal) =>
  isKnownHere(token, signal).catch(() => Promise.reject(new CallError(UNREACHABLE)));

async function post<T>(path: string, token: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  let response: Response, reply: unknown;
  try {
    response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
    reply = parseJson(await response.text());
  } catch {
    throw new CallError(UNREACHABLE);
  }
  if (response.ok) return reply as T;
  const { code, detail, next_step } = reply as Problem;
  throw new CallError({ code, cause: detail, next_step });
}
