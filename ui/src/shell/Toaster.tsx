import { CircleAlert, CircleCheck, X } from "lucide-react";
import { Button } from "../components/Button";
import { Said } from "../components/Said";
import { closeToast, useToast } from "../components/toast";
import styles from "./Shell.module.css";

export function Toaster() {
  const toast = useToast();
  return (
    <div role="status" className={styles.toaster}>
      {toast && (
        <div className={styles.toast}>
          {toast.failed ? (
            <CircleAlert size={15} data-tone="danger" />
          ) : (
            <CircleCheck size={15} data-tone="success" />
          )}
          <p>{toast.failed ? <Said>{toast.text}</Said> : toast.text}</p>
          {toast.undo && <Button onClick={toast.undo}>Undo</Button>}
          <Button variant="quiet" icon={X} aria-label="Close" onClick={closeToast} />
        </div>
      )}
    </div>
  );
}
