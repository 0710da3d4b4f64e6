import { useState } from "react";
import { CopyButton } from "../../components/Button";
import { plural } from "../../components/format";
import { Toolbar } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { useCall } from "../../data/calls";
import { useSettled } from "../../data/useSettled";
import styles from "./WorkDetail.module.css";

/** The brief is shown as the characters that an agent gets, not as rendered Markdown. */
export function Brief({ workId }: { workId: string }) {
  const [budget, setBudget] = useState(1000);
  const input = { work_id: workId, token_budget: useSettled(budget) };
  const { data, error } = useCall("work_brief", input, { steady: true });
  return (
    <>
      <Toolbar>
        <label className={styles.budget}>
          <small>Budget</small>
          <input
            type="range"
            min={50}
            max={3000}
            step={50}
            value={budget}
            onChange={(event) => setBudget(event.target.valueAsNumber)}
          />
          <small>{plural(budget, "token")}</small>
        </label>
        {data && <CopyButton text={data.brief} />}
      </Toolbar>
      {data ? (
        <pre role="document" aria-label="Brief" className={styles.brief}>
          {data.brief}
        </pre>
      ) : (
        <Unread what="the brief" error={error} />
      )}
    </>
  );
}
