import { Unplug } from "lucide-react";
import { Said } from "../components/Said";
import { useOutage } from "../data/live";
import styles from "./Shell.module.css";

export function OutageBanner() {
  const outage = useOutage();
  if (!outage) return null;
  return (
    <div role="alert" className={styles.outage}>
      <Unplug size={15} />
      <p>
        <strong>{outage.code === "UNAUTHENTICATED" ? "Signed out." : "Reconnecting…"}</strong>{" "}
        <Said>{`${outage.cause} ${outage.next_step}`}</Said>
      </p>
    </div>
  );
}
