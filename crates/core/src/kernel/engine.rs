//! Opening the store, and the one path that every call takes: identify the caller, check permissions, find the
//! workspace, and run the operation.

use std::any::{Any, TypeId, type_name};
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use baton_api::wire::Origin;
use baton_api::{Arguments, Code, Home, Json};
use baton_log::{Blobs, Id, Signer, Store, WriterId};
use jiff::Timestamp;
use parking_lot::RwLock;
use serde_json::value::RawValue;

use super::call::Context;
use super::changes::ConversationChanges;
use super::routine::Routine;
use super::{
    Call, Failure, Result, Router, Secrets, Settings, Subjects, abbreviation, agent, boundary,
    clock, sql, views, workspace,
};

pub const DATABASE_FILE: &str = "baton.db";
pub const KEY_FILE: &str = "writer.key";

/// Whether a store was ever created in this data folder.
pub fn has_store(home: &Home) -> bool {
    [DATABASE_FILE, KEY_FILE].iter().any(|file| home.path().join(file).exists())
}

/// What this crate needs to know about the machine that it runs on.
pub struct Environment {
    pub home: Home,
    /// The person's home directory, which is never a project.
    pub user_home: baton_workspace::UserHome,
    /// The person's login name.
    pub user_name: String,
    /// What other devices call this one, unless the person names it.
    pub host_name: String,
    /// Lists the mount points of the removable volumes, among which sync looks for a USB stick.
    pub volumes: fn() -> Vec<PathBuf>,
    pub secrets: Arc<dyn Secrets>,
    pub settings: Settings,
    /// Where the embedding model may be, in order of preference.
    pub model_folders: Vec<PathBuf>,
    /// Reads the setting `traces.enabled`, which takes effect without a restart.
    pub traces_enabled: fn(&Home) -> bool,
    /// Reads the current value of the setting `snapshots.enabled`.
    pub snapshots_enabled: fn(&Home) -> bool,
}

/// The connection that a call came over, which alone says who made it.
#[derive(Debug, Clone)]
pub enum Source {
    Socket(Origin),
    BearerKey(String),
    /// The socket of the container with this name. The identity in `origin` counts for nothing.
    Container {
        name: String,
        origin: Origin,
    },
}

impl Source {
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Socket(origin) | Self::Container { origin, .. } => Some(origin),
            Self::BearerKey(_) => None,
        }
    }
}

pub struct Request<'a> {
    pub source: &'a Source,
    /// A write sent twice under one id is applied once.
    pub id: Option<String>,
    pub operation: &'a str,
    pub input: Json,
    pub now: Timestamp,
}

/// What all calls share.
pub struct Shared {
    pub subjects: Subjects,
    pub store: Store,
    pub blobs: Blobs,
    pub environment: Environment,
    pub router: Router,
    pub stopping: AtomicBool,
    pub conversation_changes: ConversationChanges,
    pub routine: Routine,
    signer: RwLock<Arc<Signer>>,
    /// The in-memory state that each module keeps while the daemon runs, by type.
    states: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl Shared {
    /// Keeps a module's in-memory state until the store is closed. Call it from that module's `on_open`.
    pub fn keep<T: Any + Send + Sync>(&mut self, state: T) {
        self.states.insert(TypeId::of::<T>(), Box::new(state));
    }

    /// An `on_open` for a subject whose state starts empty.
    pub fn keep_default<T: Any + Send + Sync + Default>(&mut self) -> Result<()> {
        self.keep(T::default());
        Ok(())
    }

    pub fn state<T: Any>(&self) -> &T {
        let state = self.states.get(&TypeId::of::<T>()).and_then(|state| state.downcast_ref());
        state.unwrap_or_else(|| panic!("no `on_open` keeps a {}", type_name::<T>()))
    }

    pub fn signer(&self) -> Arc<Signer> {
        self.signer.read().clone()
    }

    /// Every key that this store has signed log entries with, including those from before a restore or a move.
    pub fn own_writers(&self) -> BTreeSet<WriterId> {
        Signer::own_writers(&self.environment.home.path().join(KEY_FILE))
    }

    /// Switches to a new signing key, and so to a new hash chain. This is needed when another copy of this store may
    /// have continued the present chain.
    pub fn renew_signer(&self) -> Result<WriterId> {
        let mut signer = self.signer.write();
        *signer = Arc::new(signer.renew(&self.environment.home.path().join(KEY_FILE))?);
        Ok(signer.id())
    }
}

pub struct Core {
    pub(crate) shared: Arc<Shared>,
}

impl Core {
    pub(crate) fn with_subjects(
        subjects: Subjects,
        environment: Environment,
        mut router: Router,
    ) -> Result<Self> {
        let folder = environment.home.path();
        let (database, key) = (folder.join(DATABASE_FILE), folder.join(KEY_FILE));
        // The signing key is created after the database, so a key without a database means that the database was lost.
        let is_lost = key.exists() && !database.metadata().is_ok_and(|file| file.len() > 0);
        if is_lost && !baton_log::rescued_file(&database).exists() {
            return Err(baton_log::Error::Damaged(format!(
                "{} is missing or empty",
                database.display()
            ))
            .into());
        }
        let store = Store::open(&database, &views::migrations(subjects))?;
        if !store.read(|db| views::are_current(db, subjects))? {
            store.write(move |db| views::rebuild(db, subjects))?;
        }

        let machine = machine_uid::get().unwrap_or_default();
        let real_folder = dunce::canonicalize(folder).map_err(baton_log::Error::from)?;
        let place =
            Id::derive("place", &[machine.as_bytes(), real_folder.as_os_str().as_encoded_bytes()]);
        let signer = Signer::load_or_renew(&key, place)?;

        for subject in subjects.iter() {
            (subject.operations)(&mut router);
        }
        let mut shared = Shared {
            subjects,
            store,
            blobs: Blobs::new(&real_folder),
            environment,
            router,
            stopping: AtomicBool::new(false),
            conversation_changes: ConversationChanges::default(),
            routine: Routine::default(),
            signer: RwLock::new(Arc::new(signer)),
            states: HashMap::new(),
        };
        subjects.iter().try_for_each(|subject| (subject.on_open)(&mut shared))?;
        Ok(Self { shared: Arc::new(shared) })
    }

    pub fn call(&self, request: Request<'_>) -> baton_api::Result<Box<RawValue>> {
        if self.has_lost_folder() {
            let cause = "The data folder was removed or moved, so this daemon is leaving.";
            return Err(baton_api::Error::new(
                Code::DaemonUnavailable,
                cause,
                "Run `baton serve`.",
            ));
        }
        self.carry_out(request).map_err(|error| {
            let store = &self.shared.store;
            // If any call finds the database damaged, all writes stop and what can still be read is rescued.
            let found = match error.code {
                Code::StoreDamaged => store.examine(),
                Code::Internal => store.check(),
                _ => Ok(()),
            };
            found.map_or_else(|damage| Failure::from(damage).0, |()| error)
        })
    }

    fn carry_out(&self, request: Request<'_>) -> baton_api::Result<Box<RawValue>> {
        let subjects = self.shared.subjects;
        let mut caller = agent::identify_quickly(&self.shared, request.source)?;
        let origin = request.source.origin();
        if let Some(origin) = origin
            && let Some(conversation) = subjects.iter().find_map(|subject| {
                (subject.find_conversation)(&self.shared, &caller, origin, request.now)
            })
        {
            caller.enter(conversation);
        }
        let spec = baton_api::operation(request.operation)?;
        if !spec.is_passive {
            caller.permit(spec)?;
        }
        let mut arguments = Arguments::read(spec, request.input)?;
        caller.mount().inspect(|mount| mount.translate_arguments(&mut arguments));

        // Round the time to milliseconds, as log entries store it, so that a reply agrees with what was stored.
        let now = sql::time(request.now.as_millisecond());
        let context = Context {
            spec,
            caller,
            now,
            request_id: request.id,
            deadline: origin.and_then(|origin| origin.deadline).filter(|_| spec.is_passive),
            git_deadline: origin.and_then(|origin| git_deadline(origin.answer_by?, now)),
            place: workspace::Place::global(),
        };
        let call = Call::new(self.shared.clone(), context);
        clock::check(&call);
        abbreviation::expand_arguments(&call, &mut arguments)?;
        let named = arguments.take_workspace()?;
        // Parse the input before anything is registered, so that malformed input changes nothing.
        let operation = self.shared.router.prepare(spec.name, arguments)?;
        let place = workspace::locate(&call, request.source, named)?;
        let call = call.at(place);
        agent::note_caller(&call)?;
        if !spec.is_passive {
            subjects.iter().for_each(|subject| (subject.on_call)(&call));
        }
        let reply = boundary::mask_reply(&call, operation(&call).map_err(Into::into));
        match call.caller.mount() {
            Some(mount) => mount.translate_reply(spec, reply),
            None => reply,
        }
    }

    /// A call that the daemon makes by itself, in the person's name.
    pub(crate) fn own_call(&self, operation: &str) -> Result<Call> {
        let source = Source::Socket(Origin::default());
        let context = Context {
            spec: baton_api::operation(operation)?,
            caller: self.shared.store.read(|db| agent::identify(db, &source))?,
            now: sql::time(Timestamp::now().as_millisecond()),
            request_id: None,
            deadline: None,
            git_deadline: None,
            place: workspace::Place::global(),
        };
        Ok(Call::new(self.shared.clone(), context))
    }

    /// Checks a bearer key, so that a server can refuse an unknown caller before reading the request.
    pub fn authenticate(&self, source: &Source) -> baton_api::Result<()> {
        Ok(self.shared.store.read(|db| agent::identify(db, source)).map(drop)?)
    }

    /// Wakes the calls that wait for a change. The daemon uses this when something has changed outside the store.
    pub fn signal_change(&self) {
        self.shared.store.signal_change();
    }

    /// Makes the calls that wait for a person answer now, so that they do not hold up the daemon's shutdown.
    pub fn end_waits(&self) {
        self.shared.stopping.store(true, Ordering::Relaxed);
    }

    /// Whether the data folder was deleted while the daemon ran. That is taken as deliberate, although the open files
    /// could still be read.
    pub fn has_lost_folder(&self) -> bool {
        self.shared.store.has_lost_folder()
    }

    pub fn has_lost_database(&self) -> bool {
        !self.shared.environment.home.path().join(DATABASE_FILE).exists()
    }

    pub fn is_stopping(&self) -> bool {
        self.shared.stopping.load(Ordering::Relaxed)
    }

    /// Finishes the writes under way, and refuses later ones.
    pub fn close(&self) {
        for subject in self.shared.subjects.iter() {
            if let Err(failure) = (subject.on_close)(&self.shared) {
                tracing::warn!(error = %failure.0, "state in memory was not saved");
            }
        }
        self.shared.store.close();
    }
}

/// Git gets two thirds of the time that a hook has left. The rest is for writing the brief.
fn git_deadline(answer_by: Timestamp, now: Timestamp) -> Option<Instant> {
    let left = Duration::try_from(answer_by.duration_since(now)).unwrap_or_default();
    Instant::now().checked_add(left / 3 * 2)
}
