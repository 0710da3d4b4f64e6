use baton_api::agent::{
    AddAgent, AddKey, Agent, ChangeGrant, ListAgents, NewKey, RevokeAgent, RevokeKey,
};
use baton_api::{Capability, Error, ago};
use jiff::Timestamp;

use crate::console::{Console, Outcome, table, word};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Register an agent, allow it to work in this project, and print a bearer key for it
    Add {
        /// A name for the agent, such as ci; its work is recorded under this name
        name: String,
    },
    /// List agents and their grants
    List,
    /// Change what an agent may do, and in which projects
    Grant(Grant),
    /// Revoke an agent's access, on every connection
    Revoke {
        /// The agent's name
        name: String,
    },
    /// Give an agent more keys, or revoke one
    #[command(subcommand)]
    Key(KeyCommand),
}

#[derive(clap::Args)]
pub struct Grant {
    /// The agent's name
    name: String,
    /// Capabilities to give: sessions, work, handoffs, memory, artefacts, constraints, sharing, approvals, leases, workspaces
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',', value_parser = capability)]
    allow: Vec<Capability>,
    /// Capabilities to take away
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',', value_parser = capability)]
    deny: Vec<Capability>,
    /// A project that the agent may work in, or `global` to let it change the records that all projects share
    #[arg(long, value_name = "PATH|ID")]
    add_workspace: Vec<String>,
    /// A project that the agent may no longer work in
    #[arg(long, value_name = "PATH|ID")]
    remove_workspace: Vec<String>,
    /// Whether the agent, when connected over stdio, may work in any project
    #[arg(long, value_name = "true|false")]
    roam: Option<bool>,
}

fn capability(name: &str) -> serde_json::Result<Capability> {
    serde_json::from_value(name.trim().to_lowercase().into())
}

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Create another key for an agent, for example to replace an old one
    Add {
        /// The agent's name
        name: String,
        /// What the key is for
        #[arg(long)]
        label: Option<String>,
    },
    /// List the keys of one agent, or of all
    List {
        /// The agent's name
        name: Option<String>,
    },
    /// Revoke one key, with immediate effect
    Revoke {
        /// The key's id, not the key
        key_id: String,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Add { name } => {
                console.show(&console.call(&AddAgent { name, capabilities: None })?, new_key)
            }
            Self::List => console.show(&console.call(&ListAgents {})?, |list| agents(&list.agents)),
            Self::Grant(Grant { name, allow, deny, add_workspace, remove_workspace, roam }) => {
                let named = |workspaces: Vec<String>| {
                    workspaces.into_iter().map(super::workspace::absolute).collect()
                };
                let (add_workspaces, remove_workspaces) =
                    (named(add_workspace), named(remove_workspace));
                let agent = console.call(&ChangeGrant {
                    name,
                    allow,
                    deny,
                    add_workspaces,
                    remove_workspaces,
                    roam,
                })?;
                console.show(&agent, |agent| agents(std::slice::from_ref(agent)))
            }
            Self::Revoke { name } => console.show(&console.call(&RevokeAgent { name })?, |agent| {
                format!("Revoked {} and its keys.", agent.name)
            }),
            Self::Key(KeyCommand::Add { name, label }) => {
                console.show(&console.call(&AddKey { name, label })?, new_key)
            }
            Self::Key(KeyCommand::List { name }) => {
                let mut list = console.call(&ListAgents {})?;
                list.agents.retain(|agent| {
                    name.as_ref().is_none_or(|name| agent.name.eq_ignore_ascii_case(name))
                });
                if let Some(name) = name.filter(|_| list.agents.is_empty()) {
                    return Err(Error::not_found(
                        format!("There is no agent `{name}`."),
                        "`baton agent list` names them.",
                    ));
                }
                console.show(&list, |list| keys(&list.agents))
            }
            Self::Key(KeyCommand::Revoke { key_id }) => console
                .show(&console.call(&RevokeKey { key_id })?, |agent| {
                    keys(std::slice::from_ref(agent))
                }),
        }
    }
}

fn new_key(new: &NewKey) -> String {
    let NewKey { name, key_id, key, workspaces } = new;
    let shown = format!("Key {key_id} for {name}. It is shown only now:\n{key}");
    if !workspaces.is_empty() {
        return shown;
    }
    format!(
        "No workspace is granted to {name}'s keys. Give one with `baton agent grant {name} --add-workspace FOLDER`.\n{shown}"
    )
}

fn agents(agents: &[Agent]) -> String {
    let rows = agents.iter().map(|agent| {
        let anywhere = agent.roams.then(|| "any, over stdio".to_owned());
        [
            agent.name.clone(),
            if agent.revoked { "revoked" } else { "active" }.to_owned(),
            agent.keys.iter().filter(|key| key.revoked_at.is_none()).count().to_string(),
            anywhere
                .into_iter()
                .chain(agent.workspaces.iter().cloned())
                .collect::<Vec<_>>()
                .join("; "),
            Capability::ALL
                .iter()
                .filter(|capability| !agent.capabilities.contains(capability))
                .map(word)
                .collect::<Vec<_>>()
                .join(", "),
        ]
    });
    table(
        ["AGENT", "STATE", "KEYS", "WORKSPACES", "DENIED"],
        rows,
        "No agents yet. One appears at its first call.",
    )
}

fn keys(agents: &[Agent]) -> String {
    let now = Timestamp::now();
    let rows = agents.iter().flat_map(|agent| agent.keys.iter().map(move |key| (agent, key))).map(
        |(agent, key)| {
            let state = key
                .revoked_at
                .map_or("active".to_owned(), |time| format!("revoked {}", ago(time, now)));
            [
                key.key_id.clone(),
                agent.name.clone(),
                ago(key.created_at, now),
                state,
                key.label.clone().unwrap_or_default(),
            ]
        },
    );
    table(
        ["KEY", "AGENT", "MADE", "STATE", "LABEL"],
        rows,
        "No keys. `baton agent add NAME` makes one.",
    )
}
