//! `baton container`, which lets an agent in a container share this machine's Baton.

use std::path::PathBuf;

use baton_api::container::{
    AddContainer, Container, ContainerList, ListContainers, RemoveContainer,
};

use crate::console::{Console, Outcome, table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a socket through which a container works in this project, as one agent
    Add {
        /// The agent that everything in the container acts as, such as shop-box
        name: String,
        /// The project's path in the container [default: /workspaces/ and the name of its folder]
        #[arg(long, value_name = "DIR")]
        at: Option<PathBuf>,
    },
    /// List the containers, with the folder that each mounts
    List,
    /// Close a container's socket, and revoke its agent
    Remove {
        /// The container's name
        name: String,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Add { name, at } => {
                console.show(&console.call(&AddContainer { name, at })?, recipe)
            }
            Self::List => console.show(&console.call(&ListContainers {})?, list),
            Self::Remove { name } => console
                .show(&console.call(&RemoveContainer { name })?, |it| {
                    format!("Removed the container {}, and revoked its agent.", it.name)
                }),
        }
    }
}

fn recipe(container: &Container) -> String {
    let mount =
        format!("type=bind,source={},target=/run/baton,readonly", container.share.display());
    let settings = serde_json::json!({
        "mounts": [mount],
        "postCreateCommand": "mkdir -p ~/.baton && ln -sfn /run/baton ~/.baton/host && baton setup --yes",
    });
    format!(
        "The container acts as {}, with this project at {}. Install Baton in its image, and add to devcontainer.json:\n\
         {settings:#}\n\
         Mount nothing else from the data folder.",
        container.name,
        container.at.display()
    )
}

fn list(list: &ContainerList) -> String {
    let rows = list.containers.iter().map(|it| {
        let [project, at, share] =
            [&it.project, &it.at, &it.share].map(|it| it.display().to_string());
        [it.name.clone(), project, at, share]
    });
    let when_empty = "No containers. `baton container add NAME` lets one in.";
    table(["AGENT", "PROJECT", "IN THE CONTAINER", "FOLDER TO MOUNT"], rows, when_empty)
}
