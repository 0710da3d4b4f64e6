import { ChevronDown, Search } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import styles from "./fields.module.css";

export function Field({ label, children }: { label: string; children: ReactNode }) {
  return (
    <label className={styles.field}>
      <span>{label}</span>
      {children}
    </label>
  );
}

export function Input(props: ComponentProps<"input">) {
  return <input autoComplete="off" spellCheck={false} {...props} className={styles.input} />;
}

/** A text area in which Control+Enter or Command+Enter submits the form. */
export function TextArea(props: ComponentProps<"textarea">) {
  return (
    <textarea
      rows={4}
      {...props}
      className={styles.input}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
          event.currentTarget.form?.requestSubmit();
      }}
    />
  );
}

export function Select(props: ComponentProps<"select">) {
  return (
    <span className={styles.select}>
      <select {...props} className={styles.input} />
      <ChevronDown size={13} />
    </span>
  );
}

interface SearchProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function SearchField({ label, value, onChange }: SearchProps) {
  return (
    <span className={styles.search}>
      <Search size={13} />
      <Input
        role="searchbox"
        aria-label={label}
        placeholder={label}
        value={value}
        maxLength={120}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Escape" || event.key === "ArrowDown") event.currentTarget.blur();
        }}
      />
    </span>
  );
}

interface SegmentsProps<T> {
  label: string;
  options: readonly (readonly [value: T, label: string])[];
  value: T;
  onChange: (value: T) => void;
}

/** A segmented control: one choice among a few options, all visible. */
export function Segments<T>({ label, options, value, onChange }: SegmentsProps<T>) {
  return (
    <div role="group" aria-label={label} className={styles.segments}>
      {options.map(([option, name]) => (
        <button key={name} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </div>
  );
}

interface CheckProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}

export function Checkbox({ checked, onChange, children }: CheckProps) {
  return (
    <label className={styles.checkbox}>
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {children}
    </label>
  );
}

export function CheckboxGroup({ label, children }: { label: string; children: ReactNode }) {
  return (
    <fieldset className={styles.group}>
      <legend>{label}</legend>
      {children}
    </fieldset>
  );
}
