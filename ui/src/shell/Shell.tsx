import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import icon from "../../../assets/icons/icon.svg";
import { Sessions } from "../screens/sessions/Sessions";
import { OutageBanner } from "./OutageBanner";
import styles from "./Shell.module.css";

/** The first is the home screen. A screen's own routes are relative to its path. */
const SCREENS = [{ name: "Sessions", path: "/sessions", Screen: Sessions }] as const;

export function Shell() {
  const [location] = useLocation();
  return (
    <div className={styles.shell}>
      <header className={styles.bar}>
        <img src={icon} alt="" width={20} height={20} />
        <span className={styles.name}>Baton</span>
        <nav aria-label="Screens" className={styles.tabs}>
          {SCREENS.map(({ name, path }) => (
            <Link key={path} href={path} aria-current={location.startsWith(path) && "page"}>
              {name}
            </Link>
          ))}
        </nav>
      </header>
      <OutageBanner />
      <main className={styles.screen}>
        <Switch>
          {SCREENS.map(({ path, Screen }) => (
            <Route key={path} path={path} nest>
              <Screen />
            </Route>
          ))}
          <Redirect to={SCREENS[0].path} replace />
        </Switch>
      </main>
    </div>
  );
}
