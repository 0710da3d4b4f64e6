import { CallError, type Host } from "./host";

const LARGEST_MIB = 8;

/**
 * The first bytes of each image format. The format is detected from these, since an artefact's declared type is not
 * trusted.
 */
const FORMATS = Object.entries({
  "image/png": /^\x89PNG\r\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
});

export async function artefactImage(host: Host, id: string): Promise<string> {
  const read = (token_budget: number) =>
    host.call("artefact_get", { artefact_id: id, base64: true, token_budget });
  const next_step = "Save it, and open it with another program.";

  const start = await read(1000);
  const bytes = atob(start.content_base64 ?? "");
  const [type] = FORMATS.find(([, signature]) => signature.test(bytes)) ?? [];
  if (!type) {
    const cause = "This is not a PNG, JPEG, GIF or WebP image.";
    throw new CallError({ code: "INVALID_ARGUMENT", cause, next_step });
  }
  if (start.size_bytes > LARGEST_MIB * 2 ** 20) {
    const cause = `An image over ${String(LARGEST_MIB)} MiB is not shown.`;
    throw new CallError({ code: "TOO_LARGE", cause, next_step });
  }
  // If the first read was cut short, ask again with a token budget for the whole image, at one token per Base64
  // character at most.
  const whole = start.left_out_bytes ? await read(1000 + 2 * start.size_bytes) : start;
  return `data:${type};base64,${whole.content_base64 ?? ""}`;
}
