//! Checks which OS user is listening on the daemon's socket. While no daemon runs, another user could take the socket's
//! name and receive every call.

use std::io;
use std::path::Path;

use interprocess::local_socket::Stream;

/// Fails unless the other end of the connection belongs to the current user.
pub(crate) fn check(stream: &Stream, socket: &Path) -> io::Result<()> {
    if is_ours(stream, socket)? {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "another user is listening on it"))
}

#[cfg(unix)]
fn is_ours(stream: &Stream, socket: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    use interprocess::local_socket::traits::StreamCommon;
    let owner = match stream.peer_creds() {
        Ok(listener) => listener.euid(),
        // In a sandbox with its own process ids, the library cannot identify the listener. A socket's file belongs to
        // the user who bound it.
        Err(_) => Some(socket.metadata()?.uid()),
    };
    Ok(owner == Some(rustix::process::geteuid().as_raw()))
}

/// Whether the current user owns the named pipe. Only an administrator could create a pipe in another user's name.
#[cfg(windows)]
fn is_ours(stream: &Stream, _: &Path) -> io::Result<bool> {
    use std::os::windows::io::AsHandle;

    use windows_permissions::constants::{SeObjectType, SecurityInformation};

    let Stream::NamedPipe(pipe) = stream;
    let descriptor = windows_permissions::wrappers::GetSecurityInfo(
        &pipe.inner().as_handle(),
        SeObjectType::SE_KERNEL_OBJECT,
        SecurityInformation::Owner,
    )?;
    let user = windows_permissions::utilities::current_process_sid()?;
    Ok(descriptor.owner().is_some_and(|it| *it == *user))
}

/// The pipe's security descriptor: this user owns it, and only its owner may open it.
#[cfg(windows)]
pub fn pipe_descriptor() -> io::Result<String> {
    Ok(format!("O:{}D:P(A;;GA;;;OW)", windows_permissions::utilities::current_process_sid()?))
}
