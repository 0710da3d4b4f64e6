import { Search } from "lucide-react";
import { useState } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import icon from "../../../assets/icons/icon.svg";
import { Key } from "../components/Button";
import { MOD, useKeys } from "../components/useKeys";
import { Crash } from "./Crash";
import { OutageBanner } from "./OutageBanner";
import { Palette } from "./Palette";
import { HOME, SCREENS } from "./screens";
import styles from "./Shell.module.css";
import { Toaster } from "./Toaster";

export function Shell() {
  const [location, navigate] = useLocation();
  const [isSearching, setSearching] = useState(false);
  useKeys({
    "mod+k": () => setSearching(!isSearching),
    "/": () => setSearching(true),
    ...Object.fromEntries(
      SCREENS.map(({ path }, index) => [`mod+${String(index + 1)}`, () => navigate(path)]),
    ),
  });

  return (
    <div className={styles.shell}>
      <nav aria-label="Screens" className={styles.sidebar}>
        <p className={styles.brand}>
          <img src={icon} alt="" width={20} height={20} />
          <span>Baton</span>
        </p>
        <button title="Search" onClick={() => setSearching(true)}>
          <Search size={15} />
          <span>Search</span>
          <Key>{`${MOD}K`}</Key>
        </button>
        {SCREENS.map(({ name, path, icon: Icon, Count }) => (
          <Link
            key={path}
            href={path}
            title={name}
            aria-current={`${location}/`.startsWith(`${path}/`) && "page"}
          >
            <Icon size={15} />
            <span>{name}</span>
            {Count && (
              <b>
                <Count />
              </b>
            )}
          </Link>
        ))}
      </nav>
      <main className={styles.screen}>
        <OutageBanner />
        <Crash at={location}>
          <Switch>
            {SCREENS.map(({ path, Screen }) => (
              <Route<{ id?: string }> key={path} path={`${path}/:id?`}>
                {({ id }) => <Screen id={id} />}
              </Route>
            ))}
            <Redirect to={HOME} replace />
          </Switch>
        </Crash>
        <Toaster />
      </main>
      {isSearching && <Palette onClose={() => setSearching(false)} />}
    </div>
  );
}
