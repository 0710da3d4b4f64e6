import { Distinct } from "../../components/Difference";
import type { ReviewItem, ReviewSide } from "../../generated/outputs";
import styles from "./Review.module.css";

const ACTION = "Action: ";

/** A side's statements. The daemon starts each with a label, and indents its later lines by two spaces. */
const statementsOf = (side: ReviewSide) => side.text.split(/\n(?! {2})/);

/** The lines of the command, or other action, that an approval covers. */
export const actionLines = (side: ReviewSide) =>
  statementsOf(side)
    .filter((line) => line.startsWith(ACTION))
    .map((line) => line.slice(ACTION.length));

/** The text of one side of a review item, with its white space as it was written. */
export function Statements({ item: { kind, sides }, side }: { item: ReviewItem; side: ReviewSide }) {
  const others = sides.filter((other) => other !== side);
  switch (kind) {
    case "quarantine":
    case "session_fork":
      return <pre>{side.text}</pre>;
    case "changed_file":
      return <Patch text={side.text} />;
    case "approval":
    case "fork":
    case "landed_work":
      return <Labelled side={side} elsewhere={others.flatMap(statementsOf)} />;
    default:
      return (
        <p>
          <Distinct text={side.text} other={(others[0] ?? side).text} />
        </p>
      );
  }
}

function Labelled({ side, elsewhere }: { side: ReviewSide; elsewhere: string[] }) {
  const action = actionLines(side);
  return (
    <dl>
      {action.length > 0 && (
        <div>
          <dt>Action</dt>
          <dd>
            <code>{action.join("\n")}</code>
          </dd>
        </div>
      )}
      {statementsOf(side)
        .slice(action.length)
        .map((statement, index) => {
          const [label, text] = statement.split(/: (.*)/s);
          return (
            <div key={index} data-shared={elsewhere.includes(statement)}>
              <dt>{label}</dt>
              <dd>{text?.replaceAll("\n  ", "\n")}</dd>
            </div>
          );
        })}
    </dl>
  );
}

/** A unified diff, with its removed and added lines coloured. The first two lines only name the file. */
function Patch({ text }: { text: string }) {
  return (
    <pre className={styles.patch}>
      {text.split("\n").map((line, index) => {
        const Line =
          index < 2 ? "span" : line.startsWith("-") ? "del" : line.startsWith("+") ? "ins" : "span";
        return (
          <Line key={index} data-tone={{ del: "danger", ins: "success", span: undefined }[Line]}>
            {line}
          </Line>
        );
      })}
    </pre>
  );
}
