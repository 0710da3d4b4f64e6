const SIZES = ["B", "kB", "MB", "GB", "TB"] as const;

export function bytes(count: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), SIZES.length - 1);
  const amount = (count / 1000 ** power).toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${amount} ${SIZES[power] ?? ""}`;
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** Turns a field name such as `next_action` into a label such as "Next action". */
export function sentenceCase(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
