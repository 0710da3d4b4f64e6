// Reads JSON without rounding its numbers. Agents store ids and amounts that a JavaScript number cannot hold.

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** A number that JavaScript would round, kept as it was written. `JSON.stringify` writes it back unchanged. */
export class ExactNumber {
  constructor(readonly source: string) {}

  toString() {
    return this.source;
  }

  toJSON() {
    return JSON.rawJSON(this.source);
  }
}

export function parseJson(text: string): unknown {
  // WebKit gives `source` from Safari 18.4 on.
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source && isRounded(value, context.source)
      ? new ExactNumber(context.source)
      : value,
  );
}

function isRounded(value: number, source: string): boolean {
  const printed = String(value);
  return printed !== source && significantDigits(printed) !== significantDigits(source);
}

const significantDigits = (number: string) => /[1-9](\d*[1-9])?/.exec(number.replace(/e.*|\./gi, ""))?.[0];

/** Whether a parsed value is a JSON object, as opposed to an array or a single value. */
export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
