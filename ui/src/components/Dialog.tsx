import { Dialog } from "@base-ui/react/dialog";
import { useRef, type ReactNode } from "react";
import { useExclusive } from "../data/action";
import { Button } from "./Button";
import { useHeldScreen, useUnloadWarning } from "./holdScreen";
import styles from "./overlays.module.css";
import { Said } from "./Said";
import { toast } from "./toast";
import { useDraft } from "./useDraft";

interface ModalProps {
  label: string;
  /** Whether a click outside, Back and the shortcuts still work. Set it only if the dialog has nothing to lose. */
  isFleeting?: boolean;
  hasUnsavedText?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog, which is open for as long as it is rendered. */
export function Modal({ label, isFleeting, hasUnsavedText = false, onClose, children }: ModalProps) {
  useHeldScreen(!isFleeting);
  useUnloadWarning(hasUnsavedText);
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

interface FormProps extends Pick<ModalProps, "onClose" | "children"> {
  title: string;
  /** The label of the submit button. */
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  /** Called on submit, with a function that reads a form field by name. */
  onSubmit: (field: (name: string) => string) => Promise<unknown>;
}

/**
 * A dialog with a form, which is submitted once and closes when `onSubmit` succeeds. On an error it shows the message
 * and keeps what was typed.
 */
export function FormDialog({ title, verb, danger, disabled, onSubmit, onClose, children }: FormProps) {
  const draft = useDraft(title);
  // The form stays on screen until the render after `onClose`, and could be submitted again meanwhile.
  const isClosed = useRef(false);
  const { run, error, isPending } = useExclusive(({ message }) => {
    if (isClosed.current) toast(message, { failed: true });
  });

  function close() {
    if (isClosed.current) return;
    isClosed.current = true;
    draft.discard();
    onClose();
  }
  function submit(form: FormData) {
    if (isClosed.current || disabled) return;
    run(() => draft.saveWith(onSubmit((name) => (form.get(name) as string | null) ?? "")).then(close));
  }

  return (
    <Modal label={title} hasUnsavedText={draft.hasText} onClose={close}>
      <form
        className={styles.form}
        aria-busy={isPending}
        onInput={draft.onInput}
        onSubmit={(event) => {
          event.preventDefault();
          submit(new FormData(event.currentTarget));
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
          <Button onClick={close}>Cancel</Button>
          <Button
            type="submit"
            variant={danger ? "danger" : "primary"}
            disabled={disabled}
            aria-disabled={isPending}
          >
            {verb}
          </Button>
        </footer>
      </form>
    </Modal>
  );
}
