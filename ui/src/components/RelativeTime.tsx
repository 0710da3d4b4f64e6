import { useSyncExternalStore } from "react";

const MINUTE = 60_000;
const UNITS = [
  ["year", 365 * 24 * 60],
  ["month", 30 * 24 * 60],
  ["day", 24 * 60],
  ["hour", 60],
  ["minute", 1],
] as const;

const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
const short = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Formats a time as plain text, for places that cannot show a tooltip, such as a list of options. */
export const shortTime = (at: string) => short.format(new Date(at));

/** How long ago, with the exact time on hover. */
export function RelativeTime({ at }: { at: string }) {
  const time = new Date(at);
  const age = useSyncExternalStore(tick, () => describe(time));
  return (
    <time dateTime={at} title={exact.format(time)}>
      {age}
    </time>
  );
}

function describe(time: Date): string {
  const minutes = (time.getTime() - Date.now()) / MINUTE;
  const unit = UNITS.find(([, length]) => Math.abs(minutes) >= length);
  return unit ? relative.format(Math.round(minutes / unit[1]), unit[0]) : "just now";
}

function tick(onTick: () => void) {
  const timer = setInterval(onTick, MINUTE / 2);
  return () => clearInterval(timer);
}
