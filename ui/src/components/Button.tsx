import { Check, Copy, type LucideIcon } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { useAction } from "../data/calls";
import { host } from "../host";
import styles from "./Button.module.css";

interface Props extends ComponentProps<"button"> {
  variant?: "plain" | "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  /** The keyboard shortcut for this button. */
  shortcut?: string;
}

export function Button({ variant = "plain", icon: Icon, shortcut, children, ...rest }: Props) {
  return (
    <button
      type="button"
      title={rest["aria-label"]}
      aria-keyshortcuts={shortcut}
      {...rest}
      className={styles.button}
      data-variant={variant}
      data-square={children ? undefined : ""}
    >
      {Icon && <Icon size={14} />}
      {children}
      {shortcut && <Key>{shortcut}</Key>}
    </button>
  );
}

export function Key({ children }: { children: string }) {
  return (
    <kbd className={styles.key} aria-hidden>
      {children}
    </kbd>
  );
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState<string>();
  const act = useAction();
  const copy = () => {
    const copying = host.copy(text);
    act(() => copying.then(() => setCopied(text)));
  };
  return (
    <Button icon={copied === text ? Check : Copy} onClick={copy} onBlur={() => setCopied(undefined)}>
      {copied === text ? "Copied" : label}
    </Button>
  );
}
