import { TriangleAlert } from "lucide-react";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { plural } from "../../components/format";
import { Card, CardRow, Detail } from "../../components/layout";
import { Callout, Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { Said } from "../../components/Said";
import { useAction, useCall } from "../../data/calls";
import { host } from "../../host";

export function System() {
  const { data: status, error } = useCall("status", {});
  const act = useAction();
  if (!status) return <Unread what="the daemon's status" error={error} />;
  const inKeychain = status.secret_store === "keychain";

  return (
    <Detail title="This machine" meta={`Baton ${status.version}`}>
      {status.warnings.map((warning) => (
        <Callout key={warning} icon={TriangleAlert} tone="warning">
          <Said>{warning}</Said>{" "}
        </Callout>
      ))}
      <Card label="Status">
        <CardRow
          title={<strong>Secrets</strong>}
          note={`The keys that seal handoffs are in ${inKeychain ? "the system's keychain" : "a file that only you can read"}.`}
        >
          {inKeychain ? (
            <Badge tone="success">Keychain</Badge>
          ) : (
            <Button onClick={() => act(() => host.call("secrets_move", { to: "keychain" }))}>
              Move to the keychain
            </Button>
          )}
        </CardRow>
        <CardRow
          title={<strong>Embedding model</strong>}
          note={
            status.model ?? (
              <>
                To search by meaning too, run <code>baton model fetch</code>.
              </>
            )
          }
        >
          {status.pending_vectors > 0 && <small>{plural(status.pending_vectors, "text")} to index</small>}
          <Badge tone={status.model ? "success" : "plain"}>
            {status.model ? "By meaning" : "Words only"}
          </Badge>
        </CardRow>
        <CardRow title={<strong>Data folder</strong>} note={status.home}>
          <small>{plural(status.entries, "signed entry", "signed entries")}</small>
        </CardRow>
        <CardRow
          title={<strong>Daemon</strong>}
          note={status.url ?? "It has no port, so only local agents reach it."}
        >
          <small>
            Started <RelativeTime at={status.started_at} />
          </small>
        </CardRow>
      </Card>
    </Detail>
  );
}
