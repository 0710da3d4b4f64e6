import { Button, CopyButton } from "./Button";
import { Modal } from "./Dialog";
import styles from "./Secrets.module.css";

export interface Secret {
  about: string;
  text: string;
}

interface Props {
  title: string;
  secrets: Secret[];
  onClose: () => void;
}

/** Shows secrets, such as a new key, that Baton does not store and so can show only once. */
export function SecretsDialog({ title, secrets, onClose }: Props) {
  return (
    <Modal label={title} onClose={onClose}>
      <div className={styles.secrets}>
        <h2>{title}</h2>
        {secrets.map(({ about, text }) => (
          <section key={text}>
            <p>{about}</p>
            <code>{text}</code>
            <CopyButton text={text} />
          </section>
        ))}
        <footer>
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </footer>
      </div>
    </Modal>
  );
}
