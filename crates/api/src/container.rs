//! Containers. Each has a socket of its own, on which every call counts as one agent's, in one project.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Access::Person;

operations! {
    /// Let a container that mounts this project use Baton, as one agent that can reach no other project.
    container_add(AddContainer) -> Container, Person, writes(), idempotent(), in_workspace(), commands(&["container add"]);
    /// List the containers that may use Baton.
    container_list(ListContainers) -> ContainerList, Person, commands(&["container list"]);
    /// Close a container's socket, and revoke its agent.
    container_remove(RemoveContainer) -> Container, Person, writes(), commands(&["container remove"]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AddContainer {
    /// The agent that everything in the container acts as.
    pub name: String,
    /// The project's absolute path in the container. Default: its folder's name, under `/workspaces`.
    pub at: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListContainers {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RemoveContainer {
    pub name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContainerList {
    pub containers: Vec<Container>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Container {
    pub name: String,
    /// The project's folder on this machine.
    pub project: PathBuf,
    /// The project's folder in the container.
    pub at: PathBuf,
    /// The folder to mount in the container. It holds the socket, and a copy of the project's rules.
    pub share: PathBuf,
}
