import { navigate } from "wouter/use-hash-location";
import { Segments } from "../../components/fields";
import { Screen } from "../../components/layout";
import { Agents } from "./Agents";
import { Audit } from "./Audit";
import { Clients } from "./Clients";
import { System } from "./System";

export const PAGES = [
  { id: "clients", name: "Clients", Page: Clients },
  { id: "agents", name: "Agents and keys", Page: Agents },
  { id: "audit", name: "Who received what", Page: Audit },
  { id: "system", name: "This machine", Page: System },
] as const;

export function Settings({ id }: { id?: string }) {
  const page = PAGES.find((one) => one.id === id) ?? PAGES[0];
  const options = PAGES.map((one) => [one.id, one.name] as const);
  return (
    <Screen
      title="Settings"
      views={
        <Segments
          label="Show"
          options={options}
          value={page.id}
          onChange={(next) => navigate(`/settings/${next}`)}
        />
      }
    >
      <page.Page />
    </Screen>
  );
}
