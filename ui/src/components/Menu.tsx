import { Menu } from "@base-ui/react/menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { Button } from "./Button";
import styles from "./overlays.module.css";

interface Choice {
  label: string;
  icon: LucideIcon;
  danger?: boolean;
  onChoose: () => void;
}

/** A menu of the actions that are used too rarely to have their own buttons. */
export function MoreMenu({ choices }: { choices: Choice[] }) {
  return (
    <Menu.Root>
      <Menu.Trigger render={<Button icon={Ellipsis} aria-label="More actions" />} />
      <Menu.Portal>
        <Menu.Positioner align="end" sideOffset={4}>
          <Menu.Popup className={styles.menu}>
            {choices.map(({ label, icon: Icon, danger, onChoose }) => (
              <Menu.Item key={label} data-tone={danger ? "danger" : "plain"} onClick={onChoose}>
                <Icon size={14} />
                {label}
              </Menu.Item>
            ))}
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}
