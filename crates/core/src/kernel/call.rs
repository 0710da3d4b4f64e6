//! What an operation is given: its caller, the time, its workspace, and a way to read and to write.

use std::cell::RefCell;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use baton_api::wire::{Identity, Origin};
use baton_api::{Arguments, Code, Error, Operation, Spec};
use baton_clients::Machine;
use baton_log::{Draft, Id, Migration, Transit};
use baton_workspace::Checkout;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Subject;
use super::agent::{self, Caller, Grant};
use super::record::{self, Record, Revision};
use super::sql::Sql;
use super::workspace::Place;
use super::{Failure, Result, Shared, Source};
use crate::kernel::agent::ConversationId;

pub static SUBJECT: Subject = Subject {
    migrations: &[Migration {
        name: "upkeep/1",
        // The table `requests` must keep its rowid. Without one, a lookup would read the whole of every long reply on
        // its way.
        sql: "CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
              CREATE TABLE requests (agent BLOB, operation TEXT, request TEXT, reply TEXT NOT NULL, time INTEGER NOT NULL,
                                     PRIMARY KEY (agent, operation, request));",
    }],
    tidy: |call| {
        let oldest = (call.now - REQUESTS_KEPT).as_millisecond();
        call.write_aside(move |tx| tx.db.run("DELETE FROM requests WHERE time < ?", [oldest]))
    },
    ..Subject::EMPTY
};

/// How long a request's id is remembered. A client that retries does so within moments.
const REQUESTS_KEPT: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone)]
pub struct Context {
    pub(crate) spec: &'static Spec,
    pub(crate) caller: Caller,
    pub(crate) now: Timestamp,
    pub(crate) place: Place,
    pub(crate) request_id: Option<String>,
    /// When the hook that asks for an action to be checked stops waiting. Such a call must not wait for git or for the
    /// database's writer thread.
    pub(crate) deadline: Option<Timestamp>,
    /// When to stop waiting for git, so that a hook still gets its brief in time.
    pub(crate) git_deadline: Option<Instant>,
}

#[derive(Clone)]
pub struct Call {
    pub(crate) shared: Arc<Shared>,
    context: Arc<Context>,
    is_bulky: bool,
}

impl Deref for Call {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Call {
    pub(crate) fn new(shared: Arc<Shared>, context: Context) -> Self {
        Self { shared, context: Arc::new(context), is_bulky: false }
    }

    /// The same call, in another workspace.
    pub(crate) fn at(mut self, place: Place) -> Self {
        Arc::make_mut(&mut self.context).place = place;
        self
    }

    /// The same call, as a new agent would make it if it were started in `place`.
    pub(crate) fn for_new_agent(mut self, place: Place) -> Self {
        Arc::make_mut(&mut self.context).caller = Caller::preview();
        self.at(place.into_start())
    }

    /// The same call, as the named agent would make it if it were started in `place`.
    pub(crate) fn for_agent(mut self, name: &str, place: Place) -> Result<Self> {
        let identity = Identity::Agent(name.to_owned());
        let source = Source::Socket(Origin { identity, ..Origin::default() });
        Arc::make_mut(&mut self.context).caller = self.read(|db| agent::identify(db, &source))?;
        Ok(self.at(place.into_start()))
    }

    /// The same call, made from the conversation with this id.
    pub(crate) fn into_conversation(mut self, conversation: ConversationId) -> Self {
        Arc::make_mut(&mut self.context).caller.enter(conversation);
        self
    }

    /// The same call, but `git status` is run at most once and its answer is reused.
    pub(crate) fn with_one_git_status(&self) -> Self {
        let checkout = self.place.checkout.clone().map(Checkout::with_one_status);
        self.clone().at(Place { checkout, ..self.place.clone() })
    }

    /// Carries out another operation for the same caller, in the same workspace and folder.
    pub(crate) fn invoke<O: Operation>(&self, input: &O) -> Result<O::Output> {
        let spec = baton_api::operation(O::NAME)?;
        self.caller.permit(spec)?;
        let arguments = Arguments::new(spec, serde_json::to_value(input)?)?;
        let call = Self::new(self.shared.clone(), Context { spec, ..Context::clone(self) });
        Ok(serde_json::from_str(self.shared.router.prepare(O::NAME, arguments)?(&call)?.get())?)
    }

    /// The same call, with the permissions that the operation `O` needs. This is for operations that do the same as
    /// `O`, but pass their data to or from the `baton` command in a file instead of in JSON.
    pub(crate) fn on_terms_of<O: Operation>(&self) -> Result<Self> {
        let spec = baton_api::operation(O::NAME)?;
        self.caller.permit(spec)?;
        let call = Self::new(self.shared.clone(), Context { spec, ..Context::clone(self) });
        if !call.caller.is_person() {
            agent::note_caller(&call)?;
        }
        Ok(call)
    }

    /// The temporary file, in the data folder, that the `baton` command has made for this call.
    pub(crate) fn transit(&self, name: &str) -> Result<PathBuf> {
        Transit::find(self.shared.environment.home.path(), name).ok_or_else(|| {
            let cause = format!("There is no transfer `{name:.80}`.");
            Error::not_found(cause, "Use `baton artefact` or `baton handoff`.").into()
        })
    }

    /// The folders and environment of this machine, in the form that the code for each coding agent needs.
    pub(crate) fn machine(&self) -> Result<Machine> {
        let environment = &self.shared.environment;
        Ok(Machine::of_this_process(environment.user_home.path.clone(), environment.home.clone())?)
    }

    pub fn entries(&self) -> Result<u64> {
        Ok(self.shared.store.read(baton_log::count)?)
    }

    /// What is wrong with the store's files, if anything, and how to recover.
    pub fn store_warning(&self) -> Option<String> {
        self.store_fault().map(|error| format!("{} {}", error.cause, error.next_step))
    }

    pub fn store_fault(&self) -> Option<baton_api::Error> {
        let Failure(error) = self.shared.store.check().err()?.into();
        Some(error)
    }

    pub(crate) fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.shared.store.read(query)
    }

    /// Makes the operation's change. Its entries, their view rows and the request's id commit together, so a request that
    /// comes again gets the first answer and changes nothing. Checks that depend on what is stored belong inside.
    pub(crate) fn write<T>(
        &self,
        change: impl FnOnce(&Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        self.write_aside(move |tx| {
            tx.caller.permit_write(tx.db, tx.spec, &tx.place)?;
            let Some(request) = &tx.request_id else { return change(tx) };
            let key = (tx.caller.id, tx.spec.name, request);
            let sql =
                "SELECT reply FROM requests WHERE agent = ? AND operation = ? AND request = ?";
            match tx.db.value::<String>(sql, key)?.as_deref() {
                None => {}
                Some("") => {
                    let cause = "This request was applied already, and an erasure has since cleared its reply.";
                    return Err(Error::new(Code::Conflict, cause, "Read to see what it did.").into());
                }
                Some(reply) => return Ok(serde_json::from_str(reply)?),
            }
            let output = change(tx)?;
            let row = params![
                key.0,
                key.1,
                key.2,
                serde_json::to_string(&output)?,
                tx.now.as_millisecond()
            ];
            tx.db.run("INSERT INTO requests VALUES (?, ?, ?, ?, ?)", row)?;
            Ok(output)
        })
    }

    /// Makes an incidental change, separate from the operation's main write, such as registering a workspace or logging
    /// a read.
    pub(crate) fn write_aside<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let call = self.clone();
        let change = move |db: &Connection| {
            let tx = Tx { db, call: &call, changed: RefCell::default() };
            change(&tx).map(|output| (output, tx.changed.into_inner()))
        };
        let store = &self.shared.store;
        let (output, changed) =
            if self.is_bulky { store.write_bulky(change) } else { store.write_directly(change) }?;
        self.shared.announce(&changed);
        Ok(output)
    }

    /// The same call, set up so that a very large write, such as an erasure, uses bounded memory.
    pub(crate) fn bulky(&self) -> Self {
        Self { is_bulky: true, ..self.clone() }
    }

    /// The absolute time that a lifetime in `ttl_seconds` ends at.
    pub(crate) fn expiry(&self, ttl_seconds: u64) -> Result<Timestamp> {
        let seconds = i64::try_from(ttl_seconds).ok().filter(|seconds| *seconds > 0);
        seconds
            .and_then(|seconds| self.now.checked_add(SignedDuration::from_secs(seconds)).ok())
            .ok_or_else(|| {
                let cause = format!("`ttl_seconds` cannot be {ttl_seconds}.");
                Failure(Error::invalid(
                    cause,
                    "Give a number of seconds from 1 up to a few years, or leave it out.",
                ))
            })
    }
}

/// A call inside its transaction.
pub struct Tx<'a> {
    pub db: &'a Connection,
    call: &'a Call,
    changed: RefCell<Vec<ConversationId>>,
}

impl Deref for Tx<'_> {
    type Target = Call;

    fn deref(&self) -> &Call {
        self.call
    }
}

impl Tx<'_> {
    /// Tells the followers of a conversation that it has changed, once this transaction has committed.
    pub fn announce(&self, conversation: ConversationId) {
        self.changed.borrow_mut().push(conversation);
    }

    /// Signs `record` into the log in the caller's name, and adds it to the views.
    pub fn append<R: Record>(&self, revision: Revision, record: &R) -> Result<Id> {
        self.append_as(self.caller.id, self.now, revision, record)
    }

    /// As [`Tx::append`], for the copy of a record that was written elsewhere.
    pub fn append_as<R: Record>(
        &self,
        author: Id,
        time: Timestamp,
        revision: Revision,
        record: &R,
    ) -> Result<Id> {
        if R::REACHES_ALL {
            self.caller.permit_global_write(self.db, &revision)?;
        }
        if time != self.now || R::KIND == Grant::KIND {
            self.shared.routine.interrupt(self.db)?;
        }
        let draft = Draft {
            kind: R::KIND,
            time,
            workspace: revision.workspace,
            subject: revision.subject,
            parents: revision.parents,
            agent: author,
            agent_key: self.caller.key,
            body: serde_json::to_string(record)?,
        };
        let entry = baton_log::append(self.db, &self.shared.signer(), draft)?;
        record::project(self.db, record, &entry)?;
        Ok(entry.id())
    }
}
