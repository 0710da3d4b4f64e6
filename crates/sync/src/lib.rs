//! Packs, encryption, pairing and remotes. `docs/format.md` specifies the files.
//!
//! A remote is dumb storage that nobody trusts. Each writer adds sealed files to a folder of its own there, and no file
//! is ever edited, so there is nothing to lock and a file that comes late, twice or in part does no harm.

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
