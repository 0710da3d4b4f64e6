//! Sync between devices: packs of log entries, encryption, pairing and remotes. `docs/format.md` specifies the files.
//!
//! A remote is plain, untrusted storage. Each writer adds encrypted files to its own folder there, and no file is ever
//! edited. So there is nothing to lock, and a file that arrives late, twice or incomplete does no harm.

mod key;
mod layout;
mod pack;
mod plan;
mod receipt;
mod remote;
mod roster;
mod roster_file;
mod seal;

pub use key::{PublicKey, SecretKey};
pub use layout::{File, FileKind, PART_BYTES, part_labels};
pub use pack::Pack;
pub use plan::{Arrivals, Contents, FolderOwner, Plan, RemotePack};
pub use receipt::{Holdings, Receipt};
pub use remote::{Credentials, Issued, Listed, Listing, Location, Profile, Remote, RemoteError};
pub use roster::{Act, Device, Invite, KIND, Roster, Standing};
pub use roster_file::RosterFile;
pub use seal::{LARGEST_FILE, Refusal, seal, unseal};
