use baton_api::agent::{AddAgent, AddKey, Agent, ListAgents, NewKey, RevokeAgent, RevokeKey};
use baton_api::{Error, ago};
use jiff::Timestamp;

use crate::console::{Console, Outcome, table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Register an agent, grant it this workspace, and print a bearer key for it
    Add { name: String },
    /// List agents and their grants
    List,
    /// Shut an agent out, on every connection
    Revoke { name: String },
    /// Give an agent more keys, or revoke one
    #[command(subcommand)]
    Key(KeyCommand),
}

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Print another key for an agent, such as for its successor
    Add {
        name: String,
        /// What the key is for
        #[arg(long)]
        label: Option<String>,
    },
    /// List the keys of one agent, or of all
    List { name: Option<String> },
    /// Revoke one key, from its next request on
    Revoke { key_id: String },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Add { name } => {
                console.show(&console.call(&AddAgent { name, capabilities: None })?, new_key)
            }
            Self::List => console.show(&console.call(&ListAgents {})?, |list| agents(&list.agents)),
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
    format!("Key {} for {}. It is shown only now:\n{}", new.key_id, new.name, new.key)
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
        ]
    });
    table(
        ["AGENT", "STATE", "KEYS", "WORKSPACES"],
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
