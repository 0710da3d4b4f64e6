//! A socket for each container. It is in a folder of its own, so that a container that mounts the folder finds the new
//! socket after the daemon restarts.

use std::collections::HashSet;
use std::sync::{Arc, mpsc};
use std::{fs, io};

use baton_api::container::{AddContainer, RemoveContainer};
use baton_api::{Error, Home, Result};
use baton_core::{Core, Router};
use parking_lot::Mutex;

use crate::socket::{self, Connections, Listener};

/// A socket that is bound but not yet served, with its container's name.
pub type Bound = (String, Listener);

pub struct Sockets {
    home: Home,
    open: Mutex<HashSet<String>>,
    bound: mpsc::Sender<Bound>,
}

impl Sockets {
    /// The receiver is for [`serve`].
    pub fn new(home: &Home) -> (Arc<Self>, mpsc::Receiver<Bound>) {
        let (bound, to_serve) = mpsc::channel();
        (Arc::new(Self { home: home.clone(), open: Mutex::default(), bound }), to_serve)
    }

    pub fn add_operations(self: &Arc<Self>, router: &mut Router) {
        let sockets = self.clone();
        router.on(move |call, input: AddContainer| {
            if cfg!(windows) {
                let cause = "A container cannot mount a named pipe's folder.";
                return Err(Error::invalid(cause, "Run Baton and the container in WSL.").into());
            }
            let container = call.add_container(input)?;
            sockets.open(&container.name)?;
            Ok(container)
        });
        let sockets = self.clone();
        router.on(move |call, input: RemoveContainer| {
            let container = call.remove_container(input)?;
            sockets.open.lock().remove(&container.name);
            // The folder stays, so that a running container still has it mounted if it is added again.
            for file in fs::read_dir(&container.share).into_iter().flatten().flatten() {
                let _ = fs::remove_file(file.path());
            }
            Ok(container)
        });
    }

    /// Opens the socket of each container. A failure must not keep the daemon from starting.
    pub fn open_all(&self, core: &Core) {
        for name in core.container_names().unwrap_or_default() {
            if let Err(error) = self.open(&name) {
                tracing::warn!(%error, "a container's socket was not opened");
            }
        }
    }

    fn open(&self, name: &str) -> Result<()> {
        let (mut open, share) = (self.open.lock(), self.home.container_share(name));
        if open.contains(name) && share.join(Home::SOCKET).exists() {
            return Ok(());
        }
        let listener =
            self.bind(name).map_err(|error| Error::file("make a socket in", &share, &error))?;
        open.insert(name.to_owned());
        self.bound.send((name.to_owned(), listener)).map_err(Error::internal)
    }

    /// The container's user may be any user, so everyone may use the socket. On this machine the data folder keeps
    /// other users away from it.
    #[cfg(unix)]
    fn bind(&self, name: &str) -> io::Result<Listener> {
        use std::os::unix::fs::PermissionsExt;

        use interprocess::local_socket::{GenericFilePath, ListenerOptions, ToFsName};

        let share = self.home.container_share(name);
        fs::create_dir_all(&share)?;
        fs::set_permissions(&share, fs::Permissions::from_mode(0o755))?;
        // Set the mode before the socket is in the container's folder, where it could be swapped for a link.
        let draft = self.home.path().join("new.sock");
        let options = ListenerOptions::new().name(draft.clone().to_fs_name::<GenericFilePath>()?);
        let listener = options.try_overwrite(true).reclaim_name(false).create_sync()?;
        fs::set_permissions(&draft, fs::Permissions::from_mode(0o666))?;
        fs::rename(draft, share.join(Home::SOCKET))?;
        Ok(listener)
    }

    #[cfg(windows)]
    fn bind(&self, _name: &str) -> io::Result<Listener> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Serves each socket that is opened, on a thread of its own.
pub fn serve(bound: mpsc::Receiver<Bound>, core: &Arc<Core>, connections: &Arc<Connections>) {
    for (name, listener) in bound {
        let (core, connections) = (core.clone(), connections.clone());
        std::thread::spawn(move || socket::serve(&listener, Some(&name), &core, &connections));
    }
}
