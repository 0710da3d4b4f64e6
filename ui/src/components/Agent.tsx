import styles from "./Agent.module.css";

/** Each of these agents has its own fixed colour. Any other agent's colour is derived from its name. */
const COMMON = ["claude", "codex", "gemini", "cursor", "opencode", "vscode"];

export function agentColor(name: string): string {
  if (name === "person") return "var(--text-soft)";
  const sum = new TextEncoder().encode(name).reduce((total, byte) => total + byte, 0);
  const index = COMMON.includes(name) ? COMMON.indexOf(name) : sum % COMMON.length;
  return `var(--agent-${String(index)})`;
}

export const agentLabel = (name: string) => (name === "person" ? "you" : name);

export function Agent({ name }: { name: string }) {
  return (
    <span className={styles.agent}>
      <i style={{ background: agentColor(name) }} />
      <bdi>{agentLabel(name)}</bdi>
    </span>
  );
}
