/** A message of the daemon's, in which backticks mark commands and names. Not for stored text. */
export function Said({ children }: { children: string | null | undefined }) {
  return children
    ?.split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
