//! Generates a mix of writes for stress tests, and checks afterwards that each one was kept.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Caller, Json, Refusal, Sandbox, Socket, eventually, random_below};

pub const AGENT: &str = "writer";
const WRITERS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Fact,
    Session,
    Checkpoint,
    Artefact,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Fact, Self::Session, Self::Checkpoint, Self::Artefact];
}

/// A write with unique contents. It keeps the same request id if it is sent again.
#[derive(Debug)]
pub struct Write {
    kind: Kind,
    name: String,
    text: String,
}

/// A write that was acknowledged.
#[derive(Debug)]
pub struct Receipt {
    write: Write,
    reply: Value,
}

impl Write {
    pub fn new(kind: Kind) -> Self {
        let [name, text] =
            ["name", "text"].map(|start| format!("{start}{:x}", random_below(u64::MAX)));
        Self { kind, name, text }
    }

    /// Sends the write. If the daemon dies before answering, the write is returned as the error so that it can be
    /// retried.
    pub fn send(self, agent: &Socket) -> Result<Result<Receipt, Refusal>, Self> {
        let Self { name, text, .. } = &self;
        let (operation, input) = match self.kind {
            Kind::Fact => ("store_fact", json!({ "entity": name, "key": "note", "value": text })),
            Kind::Session => {
                let state =
                    json!({ "note": text, "filler": "x".repeat(random_below(20_000) as usize) });
                ("save_session", json!({ "session_id": name, "state": state }))
            }
            Kind::Checkpoint => (
                "session_checkpoint",
                json!({ "session_id": name, "token_budget": 500, "objective": text }),
            ),
            Kind::Artefact => ("artefact_put", json!({ "text": text })),
        };
        match agent.exchange(name, operation, &input) {
            Ok(reply) => Ok(reply.map(|reply| Receipt { write: self, reply })),
            Err(_) => Err(self),
        }
    }

    #[track_caller]
    pub fn make(self, agent: &Socket) -> Receipt {
        self.send(agent).expect("a daemon that answers").expect("a write that is accepted")
    }
}

impl Receipt {
    pub fn artefact_id(&self) -> Option<&str> {
        self.reply["artefact_id"].as_str()
    }

    pub fn is_kept(&self, agent: &Socket) -> bool {
        let Self { write, reply } = self;
        let (operation, input) = match write.kind {
            Kind::Fact => ("query_facts", json!({ "entity": write.name })),
            Kind::Session => ("get_session", json!({ "session_id": write.name })),
            Kind::Checkpoint => ("get_work", json!({ "work_id": reply["work_id"] })),
            Kind::Artefact => ("artefact_get", json!({ "artefact_id": reply["artefact_id"] })),
        };
        agent.try_call(operation, input).is_ok_and(|found| {
            let is_once = write.kind != Kind::Checkpoint || found.list("checkpoints").len() == 1;
            is_once && found.to_string().contains(&write.text)
        })
    }
}

/// Makes `rounds` writes of each of the kinds.
#[track_caller]
pub fn write(sandbox: &Sandbox, kinds: &[Kind], rounds: usize) -> Vec<Receipt> {
    let agent = sandbox.socket(Some(AGENT));
    kinds.repeat(rounds).into_iter().map(|kind| Write::new(kind).make(&agent)).collect()
}

/// Runs several clients that write and read, and at a random moment calls `end`, which must stop the daemon. Returns
/// the acknowledged writes and the unanswered ones.
pub fn interrupt(sandbox: &Sandbox, end: impl FnOnce()) -> (Vec<Receipt>, Vec<Write>) {
    let written = &AtomicU64::new(0);
    let keep_writing = move |agent: Socket| {
        let mut receipts = Vec::new();
        loop {
            let kind = Kind::ALL[random_below(4) as usize];
            match Write::new(kind).send(&agent) {
                Ok(reply) => receipts.push(reply.expect("a write that is accepted")),
                Err(under_way) => return (receipts, under_way),
            }
            if written.fetch_add(1, Ordering::Relaxed).is_multiple_of(4) {
                let _ = agent.exchange("read", "query_facts", &json!({ "query": "note" }));
            }
        }
    };
    let agents = [(); WRITERS].map(|()| sandbox.socket(Some(AGENT)));
    std::thread::scope(|scope| {
        let writers = agents.map(|agent| scope.spawn(move || keep_writing(agent)));
        let enough = 3 + random_below(20);
        eventually("writes go on", || {
            written.load(Ordering::Relaxed) >= enough || writers.iter().any(|it| it.is_finished())
        });
        std::thread::sleep(Duration::from_micros(random_below(5000)));
        end();
        let ends = writers.map(|writer| writer.join().expect("a writer that met no refusal"));
        let (receipts, under_way): (Vec<_>, _) = ends.into_iter().unzip();
        (receipts.into_iter().flatten().collect(), under_way)
    })
}

/// Asserts that every acknowledged write can be read back, and that the log verifies.
#[track_caller]
pub fn assert_kept(sandbox: &Sandbox, receipts: &[Receipt]) {
    let agent = sandbox.socket(Some(AGENT));
    let lost = Vec::from_iter(receipts.iter().filter(|receipt| !receipt.is_kept(&agent)));
    assert!(lost.is_empty(), "{} of {} were lost: {:?}", lost.len(), receipts.len(), lost[0]);
    let verified = sandbox.socket(None).call("verify", json!({}));
    assert_eq!(verified["ok"], true, "{verified}");
}
