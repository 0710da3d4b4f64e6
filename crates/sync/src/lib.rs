//! Sync between devices: packs of log entries, encryption, pairing and remotes. `docs/format.md` specifies the files.
//!
//! A remote is plain, untrusted storage. Each writer adds encrypted files to its own folder there, and no file is ever
//! edited. So there is nothing to lock, and a file that arrives late, twice or incomplete does no harm.

mod bulletin;
mod layout;
mod pack;
mod pass;
mod plan;
mod remote;
mod roster;
mod seal;

pub use bulletin::Bulletin;
pub use layout::{File, FileKind, PART_BYTES, part_labels};
pub use pack::Pack;
pub use pass::{Badge, Pass};
pub use plan::{Arrivals, Contents, Plan, Shelved, Whose};
pub use remote::{Credentials, Listed, Location, Remote, RemoteError};
pub use roster::{Act, Device, Invite, KIND, Roster, Standing};
pub use seal::{LARGEST_FILE, Refusal, seal, unseal};
