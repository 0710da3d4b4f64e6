import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { CornerDownRight, Search } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Modal } from "../components/Dialog";
import { useSettled } from "../data/useSettled";
import { PAGES } from "../screens/settings/Settings";
import styles from "./Palette.module.css";
import { SCREENS } from "./screens";
import { among, search, type Hit } from "./search";

const places = (): Hit[] => [
  ...SCREENS.map(({ name, path }) => ({ route: path, title: name })),
  { route: "/work/log", title: "Log", note: "What was done, day by day" },
  { route: "/memory/constraints", title: "Constraints", note: "Try a command against them" },
  ...PAGES.map(({ id, name }) => ({ route: `/settings/${id}`, title: name, note: "Settings" })),
];

/** Identifies a result. Its route would not, since several results may lead to one screen. */
const keyOf = (group: string, { route, note = "" }: Hit) => `${group} ${route} ${note}`.trim();

export function Palette({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState("");
  const query = useSettled(typed.trim());
  const {
    data: found,
    isFetching,
    isPlaceholderData,
  } = useQuery({
    queryKey: ["search", query],
    queryFn: () => search(query),
    placeholderData: keepPreviousData,
  });
  const goTo = { name: "Go to", icon: CornerDownRight, hits: among(places(), typed) };
  const groups = [goTo, ...(found?.groups ?? [])].filter(({ hits }) => hits.length > 0);
  const keys = groups.flatMap(({ name, hits }) => hits.map((hit) => keyOf(name, hit)));
  // True while the results shown are still those of the previous query. Enter must not open one of them.
  const isBehind = query !== typed.trim() || isPlaceholderData;
  const isSearching = query !== typed.trim() || isFetching;

  function go(route: string) {
    onClose();
    navigate(route);
  }

  return (
    <Modal label="Search" isFleeting onClose={onClose}>
      <Command
        label="Search everything"
        shouldFilter={false}
        vimBindings={false}
        loop
        value={keys.includes(chosen) ? chosen : keys[0]}
        onValueChange={setChosen}
        className={styles.palette}
      >
        <div className={styles.query}>
          <Search size={16} />
          <Command.Input
            placeholder="Search work, conversations, memory…"
            maxLength={120}
            value={typed}
            onValueChange={setTyped}
          />
        </div>
        <Command.List>
          {groups.map(({ name, icon, hits }) => (
            <Command.Group key={name} heading={name}>
              {hits.map((hit) => {
                const { route, title, note, excerpt } = hit;
                const Icon = hit.icon ?? SCREENS.find(({ path }) => path === route)?.icon ?? icon;
                return (
                  <Command.Item
                    key={keyOf(name, hit)}
                    value={keyOf(name, hit)}
                    onSelect={() => (name === goTo.name || !isBehind) && go(route)}
                  >
                    <Icon size={15} />
                    <span>{title}</span>
                    <small>{note}</small>
                    {excerpt && <p>{excerpt}</p>}
                  </Command.Item>
                );
              })}
            </Command.Group>
          ))}
        </Command.List>
        {groups.length === 0 && (
          <p className={styles.nothing}>
            {isSearching ? "Searching…" : (found?.failure?.message ?? "Nothing matches.")}
          </p>
        )}
      </Command>
    </Modal>
  );
}
