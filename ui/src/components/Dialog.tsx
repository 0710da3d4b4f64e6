import { Dialog } from "@base-ui/react/dialog";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { refresh } from "../data/live";
import { Button } from "./Button";
import styles from "./overlays.module.css";
import { Said } from "./Said";

interface ModalProps {
  label: string;
  /** Whether a click outside closes the dialog. Set it only if the dialog holds no input that could be lost. */
  isFleeting?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog, which is open for as long as it is rendered. */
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
  /** The label of the submit button. */
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  /** Called on submit, with a function that reads a form field by name. */
  onSubmit: (field: (name: string) => string) => Promise<unknown>;
}

/**
 * A dialog with a form, which closes once `onSubmit` succeeds. On an error it shows the message and keeps what was
 * typed.
 */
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
