//! Checks which OS user is listening on the daemon's socket. While no daemon runs, another user could take the socket's
//! name and receive every call.

use std::io;

use interprocess::local_socket::Stream;

/// Fails unless the other end of the connection belongs to the current user.
pub(crate) fn check(stream: &Stream) -> io::Result<()> {
    if is_ours(stream)? {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "another user is listening on it"))
}

#[cfg(unix)]
fn is_ours(stream: &Stream) -> io::Result<bool> {
    use interprocess::local_socket::traits::StreamCommon;
    Ok(stream.peer_creds()?.euid() == Some(rustix::process::geteuid().as_raw()))
}

/// Whether the current user owns the named pipe. Only an administrator could create a pipe in another user's name.
#[cfg(windows)]
fn is_ours(stream: &Stream) -> io::Result<bool> {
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
