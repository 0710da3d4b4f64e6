import { offerToCopy } from "../../components/copyOffers";
import type { Paired } from "../../generated/outputs";

/** Shows a new invite or recovery code. Baton does not store them, so this is the only chance to copy them. */
export function offerCodes({ invite, recovery_code }: Pick<Paired, "invite" | "recovery_code">) {
  const all = [
    ["On one other device, within 7 days, join the same remote with this invite.", invite],
    [
      "Keep this recovery code safe, in place of any earlier one. It works even if every device is lost.",
      recovery_code,
    ],
  ] as const;
  offerToCopy({
    title: "Copy this now",
    texts: all.flatMap(([about, text]) => (text ? [{ about, text }] : [])),
  });
}
