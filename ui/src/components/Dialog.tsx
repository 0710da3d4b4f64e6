import { Dialog } from "@base-ui/react/dialog";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { refresh } from "../data/live";
import { Button } from "./Button";
import styles from "./overlays.module.css";
import { Said } from "./Said";

interface ModalProps {
  label: string;
  /** It holds nothing that a stray click outside it could lose. */
  isFleeting?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Modal({ label, isFleeting, onClose, children }: ModalProps) {
  return (
    <Dialog.Root open onOpenChange={onClose} disablePointerDismissal={!isFleeting}>
      <Dialog.Portal>
        <Dialog.Backdrop className={styles.scrim} />
        <Dialog.Popup aria-label={label} className={styles.dialog}>
          {children}
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

interface FormProps extends Omit<ModalProps, "label"> {
  title: string;
  /** What the button that submits says. */
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  /** Is given a way to read each named field. */
  onSubmit: (field: (name: string) => string) => Promise<unknown>;
}

/** Closes once `onSubmit` succeeds. A refusal is shown in place, and what was typed stays. */
export function FormDialog({ title, verb, danger, disabled, onSubmit, onClose, children }: FormProps) {
  const { mutate, error, isPending } = useMutation({
    mutationFn: (form: FormData) => onSubmit((name) => (form.get(name) as string | null) ?? ""),
    networkMode: "always",
    onSuccess: () => {
      refresh();
      onClose();
    },
  });
  return (
    <Modal label={title} onClose={onClose}>
      <form
        className={styles.form}
        onSubmit={(event) => {
          event.preventDefault();
          if (!isPending) mutate(new FormData(event.currentTarget));
        }}
      >
        <h2>{title}</h2>
        {children}
        {error && (
          <p role="alert" className={styles.refusal}>
            <Said>{error.message}</Said>
          </p>
        )}
        <footer>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} disabled={disabled}>
            {verb}
          </Button>
        </footer>
      </form>
    </Modal>
  );
}
