/**
 * Shows a message from the daemon, with backticked parts as code. Do not use it for text that users or agents stored.
 */
export function Said({ children }: { children: string | null | undefined }) {
  return children
    ?.split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
