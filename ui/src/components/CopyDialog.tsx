import { Button, CopyButton } from "./Button";
import styles from "./CopyDialog.module.css";
import { closeCopyOffer, useCopyOffer } from "./copyOffers";
import { Modal } from "./Dialog";

/** Shows the texts that were given to `offerToCopy`. The window has one of these. */
export function CopyDialog() {
  const offer = useCopyOffer();
  if (!offer) return null;
  return (
    <Modal label={offer.title} hasUnsavedText onClose={closeCopyOffer}>
      <div className={styles.offer}>
        <h2>{offer.title}</h2>
        {offer.texts.map(({ about, text }) => (
          <section key={about}>
            <p>{about}</p>
            <code>{text}</code>
            <CopyButton text={text} />
          </section>
        ))}
        <footer>
          <Button variant="primary" onClick={closeCopyOffer}>
            Done
          </Button>
        </footer>
      </div>
    </Modal>
  );
}
