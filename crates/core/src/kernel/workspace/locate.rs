//! Which workspace a call is in: its `workspace` argument, else `--workspace`, else the checkout that its
//! conversation has moved to, else the working directory or, if that is no project, a folder that the client has open.

use std::path::{Path, PathBuf};

use baton_api::{Access, Error};
use baton_log::Id;
use baton_workspace::{Checkout, NotAProject};
use itertools::Itertools;
use rusqlite::Connection;

use super::register::{Folder, Registration, git_created_at, note_surroundings, register};
use super::{Joins, UnregisteredProjects, WorkspaceId, neighbours, unregistered};
use crate::kernel::agent::Role;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Failure, Result, Source, abbreviation};

#[derive(Debug, Clone)]
pub struct Place {
    /// The workspace id that new log entries are stored under. [`Id::NONE`] means global.
    pub id: Id,
    /// Every workspace id of this project. Reads cover all of them.
    pub members: Vec<Id>,
    /// The working tree that checkpoints are checked against, if the project is on this machine.
    pub checkout: Option<Checkout>,
    /// The folder that the caller named or ran in, at or below the checkout's root.
    pub folder: Option<PathBuf>,
    /// The workspace ids of the project that a local agent was started in, and of those inside and around it. Only
    /// there may the agent read other agents' work by default.
    pub started_in: Vec<Id>,
    /// The repository that the caller was started in or, without git, the starting folder itself.
    pub start: Option<Checkout>,
    /// True if the caller asked for `global`, and false if the call is global only because it was
    /// made outside any project.
    pub is_global_by_choice: bool,
}

impl Place {
    /// The caller's folder relative to the checkout's root, with `/` between names. `None` at the root.
    pub fn subfolder(&self) -> Option<String> {
        let inside = self.checkout.as_ref()?.inside(self.folder.as_ref()?)?;
        let names = Vec::from_iter(inside.iter().map(|name| name.to_string_lossy()));
        (!names.is_empty()).then(|| names.join("/"))
    }

    /// This workspace and folder, as they would be for an agent that was started there.
    pub fn into_start(self) -> Self {
        Self { started_in: self.members.clone(), start: self.checkout.clone(), ..self }
    }

    pub fn global() -> Self {
        Self {
            id: Id::NONE,
            members: vec![Id::NONE],
            checkout: None,
            folder: None,
            started_in: Vec::new(),
            start: None,
            is_global_by_choice: false,
        }
    }

    /// The workspace ids whose facts apply here: this project's, and the global one.
    pub fn scope(&self) -> Vec<Id> {
        self.members.iter().copied().chain([Id::NONE]).unique().collect()
    }

    /// A notice for the reply to a write that was saved as global without the caller asking for
    /// that.
    pub fn global_notice(&self) -> Option<String> {
        let notice = "This is not a project, so it was saved as global. To name one, pass `workspace` with its path.";
        (self.id == Id::NONE && !self.is_global_by_choice).then(|| notice.to_owned())
    }
}

pub fn locate(call: &Call, source: &Source, argument: Option<String>) -> Result<Place> {
    if !call.spec.in_workspace && !call.spec.access.is_for_agents() {
        return Ok(Place::global());
    }
    let folder = source.origin().and_then(|origin| origin.folder.as_deref());
    let mounted = call.caller.mount().map(|mount| mount.working_folder(folder));
    let (folder, flag) = match &mounted {
        Some(mounted) => (Some(mounted.as_path()), None),
        None => (folder, source.origin().and_then(|origin| origin.workspace.as_deref())),
    };
    // Resolve the argument first, so that an invalid argument fails before the working directory is
    // registered as a workspace.
    let argued = argument.map(|argument| named(call, &argument, folder)).transpose()?;
    let origin = match (flag, folder) {
        (Some(flag), _) if !flag.contains("${") && !flag.contains("{{") => {
            named(call, flag, folder)?
        }
        (_, Some(folder)) => match at_folder(call, folder)? {
            Ok(place) => place,
            Err(NotAProject::Reserved(_)) => open_in_client(call, source)?,
            Err(_) if argued.is_some() || !call.spec.in_workspace => Place::global(),
            // An error here would stop the hook from enforcing constraints. Use a placeholder
            // workspace, and fail later only if the hook tries to save something.
            Err(_) if call.spec.is_passive => {
                let (id, folder) = (unregistered::placeholder_id(), Some(folder.to_owned()));
                Place { id, members: vec![id], folder, ..Place::global() }
            }
            Err(_) => return Err(unusable(folder)),
        },
        _ => only_granted(call)?,
    };
    // Unlike a command, an MCP server stays in the folder where it was started.
    let is_server = source.origin().is_some_and(|origin| origin.run.is_some());
    // Outside its project, a container gets nothing but a hook's verdict, which it needs in a submodule.
    let is_shut_out = mounted.is_some() && (argued.is_some() || !call.spec.is_passive);
    let mut place = match argued {
        Some(place) => place,
        None if is_server && flag.is_none() => {
            followed(call, &origin)?.unwrap_or_else(|| origin.clone())
        }
        None => origin.clone(),
    };
    // Without git, use the starting folder and not the project's root. That root is wherever
    // something was saved, so an agent could move it upwards to reach more files.
    let repository = origin.checkout.clone().filter(Checkout::is_git);
    place.start = repository.or_else(|| origin.folder.clone().map(Checkout::plain));
    if call.caller.role == Role::LocalAgent {
        // A client that starts its MCP servers outside any project can only name its project in an
        // argument, so naming one counts as starting there.
        let named = place.members.iter().filter(|_| origin.id == Id::NONE);
        place.started_in = origin.members.iter().chain(named).copied().collect();
        if let Some(checkout) = origin.checkout.as_ref().filter(|_| call.deadline.is_none()) {
            place.started_in.extend(call.read(|db| neighbours::members(db, checkout))?);
        }
    }
    match call.caller.permit_entry(&place.members) {
        Err(_) if !call.spec.in_workspace => Ok(Place::global()),
        // These operations tell the caller what it is denied, so they must not be denied
        // themselves.
        Err(_) if call.spec.access == Access::AnyAgent && !is_shut_out => Ok(place),
        permitted => permitted.map(|()| place),
    }
}

/// Where a client works that started its MCP server outside any project: the first project that it has open. With
/// several open, the conversation's own checkout comes first. Global if it has none open.
fn open_in_client(call: &Call, source: &Source) -> Result<Place> {
    let roots = match source {
        Source::Socket(origin) => origin.clues.roots.as_slice(),
        Source::BearerKey(_) | Source::Container { .. } => &[],
    };
    if roots.len() > 1
        && let Some(place) = followed(call, &Place::global())?
    {
        return Ok(place);
    }
    let first = roots.iter().find_map(|root| at_folder(call, root).map(Result::ok).transpose());
    Ok(first.transpose()?.unwrap_or_else(Place::global))
}

/// The workspace and folder of the checkout that the caller's conversation has moved to, if it has.
fn followed(call: &Call, origin: &Place) -> Result<Option<Place>> {
    let mut found =
        call.shared.subjects.iter().map(|subject| (subject.find_checkout)(call, origin));
    match found.find_map(Result::transpose).transpose()? {
        Some(now) if origin.checkout.as_ref().is_none_or(|then| then.root != now.root) => {
            enterable(call, &now.root)
        }
        _ => Ok(None),
    }
}

/// The workspace and checkout of a folder, if the folder is in a project which the caller may enter.
pub(super) fn enterable(call: &Call, folder: &Path) -> Result<Option<Place>> {
    Ok(at_folder(call, folder)?.ok().filter(|place| call.caller.may_enter(&place.members)))
}

/// Registers the call's project and returns its workspace and checkout. An operation marked `registers_late` calls this
/// just before it writes.
pub fn registered(call: &Call) -> Result<Place> {
    let Some(checkout) = &call.place.checkout else { return Ok(call.place.clone()) };
    let id = register(call, checkout, Registration::Own)?.unwrap_or(call.place.id);
    note_surroundings(call, &Place { id, ..call.place.clone() })?;
    by_id(call, id)
}

/// Returns the call's workspace and checkout, registering the project first if it is new. A passive operation, such as
/// a hook's, calls this just before it writes.
pub fn registered_for_write(call: &Call) -> Result<Place> {
    if call.place.id != unregistered::placeholder_id() {
        note_surroundings(call, &call.place)?;
        return Ok(call.place.clone());
    }
    if let (None, Some(folder)) = (&call.place.checkout, &call.place.folder) {
        return Err(unusable(folder));
    }
    let Place { id, members, .. } = registered(call)?;
    let started_in = [&call.place.started_in[..], &members].concat();
    Ok(Place { id, started_in, members, ..call.place.clone() })
}

/// The ids and checkout of a stored record's `workspace`, if the caller may enter it. The call's own are reused if it
/// is the same project.
pub fn place_of(call: &Call, workspace: Id) -> Result<Place> {
    let place = if call.place.members.contains(&workspace) {
        call.place.clone()
    } else {
        by_id(call, workspace)?
    };
    call.caller.permit_entry(&place.members)?;
    Ok(Place { started_in: call.place.started_in.clone(), ..place })
}

/// The workspace that a path, an id or the word `global` names.
pub fn named(call: &Call, name: &str, working_directory: Option<&Path>) -> Result<Place> {
    let path = path_named(name, working_directory, &call.shared.environment.user_home);
    if name == "global" {
        return Ok(Place { is_global_by_choice: true, ..Place::global() });
    }
    if name.starts_with(WorkspaceId::PREFIX) && !path.is_dir() {
        let id = WorkspaceId::parse(&abbreviation::expand(call, name)?)?;
        let known = call.read(|db| {
            db.value::<Id>("SELECT entry FROM view_workspaces WHERE subject = ?", [id])
        })?;
        return known.map_or_else(|| Err(id.unknown().into()), |_| by_id(call, id.0));
    }
    let found =
        if path.is_absolute() { at_folder(call, &path)? } else { Err(NotAProject::Missing(path)) };
    match found {
        Ok(place) => Ok(place),
        Err(NotAProject::Missing(_) | NotAProject::Unexpanded(_)) => {
            let cause =
                format!("The workspace `{name:.200}` is not an existing folder or a workspace id.");
            Err(Error::invalid(cause, "Give the project's absolute path.").into())
        }
        Err(NotAProject::NotUnicode(folder)) => Err(unusable(&folder)),
        Err(NotAProject::Reserved(_)) => Ok(Place::global()),
    }
}

/// Interprets a `workspace` argument as a path, expanding `~/` and resolving a relative path.
pub fn path_named(name: &str, working_directory: Option<&Path>, user_home: &Path) -> PathBuf {
    match name.strip_prefix("~/") {
        Some(rest) => user_home.join(rest),
        None => working_directory.unwrap_or(Path::new("")).join(name),
    }
}

/// The error for a folder that is missing, unreadable or not Unicode. Falling back to global
/// instead would show the folder's facts in every project.
fn unusable(folder: &Path) -> Failure {
    let (cause, remedy) = match dunce::canonicalize(folder) {
        Ok(real) => (format!("The path {real:?} is not Unicode"), "Rename the folder"),
        Err(_) => ("The working directory is gone or unreadable".to_owned(), "Go to the project"),
    };
    let next_step = format!("{remedy}, or pass `workspace` with a project's path or `global`.");
    Error::invalid(format!("{cause}, so it names no project."), next_step).into()
}

/// The default workspace for a caller with a bearer key, which has no working directory: its granted project if there
/// is exactly one, otherwise global.
fn only_granted(call: &Call) -> Result<Place> {
    let joins = call.read(Joins::load)?;
    match call.caller.granted_workspaces().unique_by(|id| joins.representative(*id)).exactly_one() {
        Ok(workspace) => by_id(call, workspace),
        Err(_) => Ok(Place::global()),
    }
}

fn by_id(call: &Call, id: Id) -> Result<Place> {
    call.read(|db| {
        let members = Joins::load(db)?.members(id);
        let checkout =
            super::folders(db, &members)?.iter().find_map(|folder| checkout_at(call, folder));
        let folder = checkout.as_ref().map(|checkout| checkout.root.clone());
        Ok(Place { id, members, checkout, folder, ..Place::global() })
    })
}

fn at_folder(call: &Call, folder: &Path) -> Result<Result<Place, NotAProject>> {
    if call.caller.mount().is_some_and(|mount| !mount.holds(folder)) {
        return Ok(Err(NotAProject::Missing(folder.to_owned())));
    }
    let mut checkout = match Checkout::find(folder, &call.shared.environment.user_home) {
        Ok(checkout) => checkout,
        Err(reason) => return Ok(Err(reason)),
    };
    // A hook that is about to give a verdict cannot wait for a write. Rules follow a renamed folder without one.
    if call.deadline.is_none() {
        super::renaming::follow(call, &checkout)?;
    }
    let known = call.read(|db| {
        if !checkout.is_git() {
            checkout = Checkout::plain(plain_root(db, call, &checkout.root)?.into());
        }
        Folder::load(db, &checkout.main_root)
    })?;
    let checkout = checkout.until(call.git_deadline);
    if checkout.root.to_str().and(checkout.main_root.to_str()).is_none() {
        return Ok(Err(NotAProject::NotUnicode(checkout.root)));
    }
    let id = match known {
        Some(known) if known.stamp == checkout.stamp() => Some(known.workspace),
        // A hook cannot wait for git to walk the history, so finding new remotes and root commits
        // is left to the next ordinary call.
        Some(known)
            if call.spec.is_passive && known.git_created_at == git_created_at(&checkout) =>
        {
            Some(known.workspace)
        }
        _ if call.deadline.is_some() => {
            let (joins, home) = (call.read(Joins::load)?, &call.shared.environment.user_home);
            joins.recognise_without_git(&checkout, home).or(Some(unregistered::placeholder_id()))
        }
        None if call.spec.is_passive
            && call.shared.state::<UnregisteredProjects>().includes(call, &checkout)? =>
        {
            Some(unregistered::placeholder_id())
        }
        _ if call.spec.registers_late => register(call, &checkout, Registration::Tentative)?,
        _ => register(call, &checkout, Registration::Own)?,
    };
    // If the caller may not register this project, `members` stays empty, and the grant check then
    // refuses the call.
    let members =
        id.map_or(Ok(Vec::new()), |id| call.read(|db| Ok(Joins::load(db)?.members(id))))?;
    let folder = dunce::canonicalize(folder)
        .ok()
        .and_then(|folder| folder.ancestors().find_map(Path::to_str).map(PathBuf::from));
    let id = id.unwrap_or(Id::NONE);
    let place = Place { id, members, checkout: Some(checkout), folder, ..Place::global() };
    if !call.spec.is_passive && !call.spec.registers_late {
        note_surroundings(call, &place)?;
    }
    Ok(Ok(place))
}

/// The checkout that contains `folder`, if the folder is in a project. No workspace is registered.
pub fn checkout_at(call: &Call, folder: &Path) -> Option<Checkout> {
    Some(Checkout::find(folder, &call.shared.environment.user_home).ok()?.until(call.git_deadline))
}

/// The root of a project without git: the nearest folder at or above `folder` where something was
/// saved. A read does not count, or one read in `~/code` would merge every project beneath it.
pub fn plain_root<'a>(db: &Connection, call: &Call, folder: &'a Path) -> Result<&'a Path> {
    for ancestor in folder.ancestors() {
        if let Some(known) = Folder::load(db, ancestor)?
            && super::has_records(db, call, known.workspace)?
        {
            return Ok(ancestor);
        }
    }
    Ok(folder)
}
