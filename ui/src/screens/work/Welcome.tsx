import icon from "../../../../assets/icons/icon.svg";
import { Button, CopyButton } from "../../components/Button";
import { Unread } from "../../components/Notice";
import { useAction, useCall } from "../../data/calls";
import { change, ClientList, Policies } from "../settings/Clients";
import styles from "./Welcome.module.css";

const FIRST_PROMPT = "Save a Baton checkpoint of what we are working on.";

/** Shown in place of the list of work while that list is empty. */
export function Welcome() {
  const { data, error } = useCall("clients_list", {});
  const act = useAction();
  if (!data) return <Unread what="the clients" error={error} />;
  const found = data.clients.filter((client) => client.installed || client.connected);
  const waiting = found.filter((client) => !client.connected).map((client) => client.id);
  const isConnected = waiting.length < found.length;

  return (
    <div className={styles.welcome} tabIndex={0}>
      <div>
        <header>
          <img src={icon} alt="" width={44} height={44} />
          <h2>{isConnected ? "No work yet" : "Welcome to Baton"}</h2>
          <p>
            {isConnected
              ? "Start an agent in a project and say this. Its work appears here at once, for any other agent to carry on."
              : "One coding agent stops, and any other carries on. Connect yours, and their work appears here."}
          </p>
        </header>
        {isConnected && <Snippet text={FIRST_PROMPT} />}
        {found.length === 0 ? (
          <>
            <small>
              No coding agent was found on this machine. Give any MCP client this server, under a name of its
              own:
            </small>
            <Snippet text="baton mcp --agent NAME" />
          </>
        ) : (
          <ClientList clients={found} />
        )}
        {waiting.length > 0 && (
          <>
            <Button variant="primary" onClick={() => act(() => change("clients_connect", waiting))}>
              {isConnected ? "Connect the rest" : "Connect all"}
            </Button>
            <Policies />
          </>
        )}
      </div>
    </div>
  );
}

function Snippet({ text }: { text: string }) {
  return (
    <p className={styles.snippet}>
      <code>{text}</code>
      <CopyButton text={text} />
    </p>
  );
}
