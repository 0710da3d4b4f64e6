//! A seeded random test on two paired devices: no sequence of steps that restrict an agent ever
//! lets the agent do more.

use std::collections::BTreeSet;
use std::path::PathBuf;

use baton_api::Code;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::kernel::Source;
use crate::testing::Machine;

const AGENT: &str = "runner";
const STEPS: usize = 10;

/// One thing that the agent can do: how it connects (`stdio` or a bearer key), the operation, and
/// the workspace.
type Ability = (String, &'static str, String);

struct World {
    /// Only the first device is ever restored from a backup.
    devices: Vec<Machine>,
    workspaces: Vec<String>,
    keys: Vec<String>,
    backups: Vec<PathBuf>,
    _remote: tempfile::TempDir,
}

impl World {
    fn new(rng: &mut Rng) -> Self {
        let (devices, remote) =
            (vec![Machine::new(), Machine::new()], tempfile::tempdir().unwrap());
        let paired =
            devices[0].call("person", "sync_init", json!({ "remote": remote.path(), "name": "a" }));
        let joining = json!({ "remote": remote.path(), "invite": paired["invite"], "name": "b" });
        devices[1].call("person", "sync_join", joining);
        let mut world = Self {
            devices,
            workspaces: Vec::new(),
            keys: Vec::new(),
            backups: Vec::new(),
            _remote: remote,
        };
        if rng.bool() {
            // An agent's first call registers it with access to every project.
            world.devices[0].call(AGENT, "list_work", json!({}));
        }
        for name in ["shop", "payroll"] {
            let folder = world.devices[0].folder().join(name);
            std::fs::create_dir(&folder).unwrap();
            let granted = world.add(0, json!(folder));
            let new = granted.into_iter().find(|id| !world.workspaces.contains(id));
            world.workspaces.push(new.unwrap());
        }
        world.workspaces.push("global".to_owned());
        if rng.bool() {
            world.add(0, json!("global"));
        }
        world.sync();
        world.back_up();
        world
    }

    /// Calls `agent_add` on a device, and returns the workspaces that the agent's grant then lists.
    fn add(&mut self, device: usize, workspace: Value) -> Vec<String> {
        let input = json!({ "name": AGENT, "workspace": workspace });
        let added = self.devices[device].call("person", "agent_add", input);
        self.keys.push(added["key"].as_str().unwrap().to_owned());
        serde_json::from_value(added["workspaces"].clone()).unwrap()
    }

    fn sync(&self) {
        for device in [0, 1, 0] {
            self.devices[device].call("person", "sync", json!({}));
        }
    }

    fn back_up(&mut self) {
        let path = self.devices[0].folder().join(format!("{}.tar", self.backups.len()));
        self.devices[0].call("person", "backup", json!({ "path": path }));
        self.backups.push(path);
    }

    /// What the agent can do on a device, found by trying each operation in each workspace.
    fn abilities(&self, device: usize) -> BTreeSet<Ability> {
        let machine = &self.devices[device];
        let Source::Socket(mut origin) = machine.source(AGENT) else { unreachable!() };
        origin.folder = None;
        let keys = self.keys.iter().map(|key| (key.clone(), Source::BearerKey(key.clone())));
        let mut abilities = BTreeSet::new();
        for (who, source) in keys.chain([("stdio".to_owned(), Source::Socket(origin))]) {
            for workspace in &self.workspaces {
                for (operation, mut input) in [
                    ("list_work", json!({})),
                    ("record_decision", json!({ "action": "Ship", "rationale": "Ready" })),
                    (
                        "declare_constraint",
                        json!({ "constraint_type": "shell_pattern", "assertion": "halt" }),
                    ),
                ] {
                    input["workspace"] = json!(workspace);
                    match machine.send(&source, None, operation, input).map_err(|error| error.code)
                    {
                        Ok(_) => _ = abilities.insert((who.clone(), operation, workspace.clone())),
                        Err(Code::CapabilityDenied | Code::Revoked | Code::Unauthenticated) => {}
                        Err(other) => panic!("{operation} failed with {other}"),
                    }
                }
            }
        }
        abilities
    }

    /// Performs one random action. Returns its description, and the workspace if the action granted
    /// one.
    fn step(&mut self, rng: &mut Rng) -> (String, Option<String>) {
        let (device, workspace) = (rng.usize(..2), rng.choice(&self.workspaces).unwrap().clone());
        let narrow = |operation: &str, mut input: Value| {
            input["name"] = json!(AGENT);
            self.devices[device].call("person", operation, input.clone());
            format!("{operation} {input} on {device}")
        };
        let name = match rng.usize(..10) {
            0..3 => narrow("agent_grant", json!({ "remove_workspaces": [workspace] })),
            3 => narrow(
                "agent_grant",
                json!({ "deny": [rng.choice(["work", "memory", "constraints"])] }),
            ),
            4 => narrow("agent_grant", json!({ "roam": false })),
            5 => narrow("agent_revoke", json!({})),
            6 => {
                narrow("agent_revoke", json!({}));
                self.add(device, json!(workspace));
                return (format!("revoke, and add to {workspace} on {device}"), Some(workspace));
            }
            7 => {
                let backup = rng.choice(&self.backups).unwrap().clone();
                self.back_up();
                let restored = self.devices.remove(0).restore(&backup);
                self.devices.insert(0, restored);
                format!("restore {}", backup.display())
            }
            _ => {
                self.sync();
                "sync".to_owned()
            }
        };
        (name, None)
    }
}

#[test]
fn no_sequence_of_narrowing_steps_lets_an_agent_do_more() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let mut world = World::new(&mut rng);
        let mut before = [0, 1].map(|device| world.abilities(device));
        assert!(!before[0].is_empty() && before[0] == before[1]);
        let (mut steps, mut granted_again) = (Vec::new(), BTreeSet::new());
        for _ in 0..STEPS {
            let (step, granted) = world.step(&mut rng);
            steps.push(step);
            granted_again.extend(granted);
            let after = [0, 1].map(|device| world.abilities(device));
            for (who, operation, workspace) in (0..2).flat_map(|n| after[n].difference(&before[n]))
            {
                // Adding the agent again may allow only this: its new key can use the named
                // workspace and read global records.
                let is_read_of_global = *operation == "list_work" && workspace == "global";
                let is_granted = granted_again.contains(workspace)
                    || (is_read_of_global && !granted_again.is_empty());
                let is_first_key = world.keys[..2].contains(who);
                assert!(
                    is_granted && !is_first_key,
                    "seed {seed}: {operation} in {workspace} after {steps:#?}"
                );
            }
            before = after;
        }
    }
}
