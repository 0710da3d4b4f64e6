//! The daemon's life cycle: take the lock, open the store, listen for calls, and shut down cleanly.

use std::fs::{File, TryLockError};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use baton_api::daemon::{
    CheckHealth, CheckSecrets, DaemonStatus, GetStatus, Health, MakeBrowserLink, MoveSecrets,
    SecretsChecked, SecretsMoved, Stop, Stopping,
};
use baton_api::erasure::Tidy;
use baton_api::wire::Origin;
use baton_api::{Error, Home, Operation, Result, VERSION};
use baton_core::{Core, Environment, Router, Settings, Source};
use jiff::Timestamp;
use serde_json::json;
use tracing_appender::rolling::{RollingFileAppender, Rotation};

use crate::config::Config;
use crate::socket::{self, Connections};
use crate::{Vault, containers, http, indexing, network_share};

const TIDY_EVERY: Duration = Duration::from_secs(60 * 60);
/// Delays before the watcher and sync start, so that the call that started the daemon is answered first.
const WATCH_AFTER: Duration = Duration::from_millis(200);
const SYNC_AFTER: Duration = Duration::from_secs(3);
const LOG_FILES: usize = 7;

/// The daemon's own state, as reported by `baton status`.
struct Host {
    home: Home,
    started_at: Timestamp,
    url: Option<String>,
    tokens: http::browser::Tokens,
    warnings: Vec<String>,
    vault: Arc<Vault>,
    connections: Arc<Connections>,
}

pub struct Daemon {
    core: Arc<Core>,
    host: Arc<Host>,
    socket: socket::Listener,
    container_sockets: mpsc::Receiver<containers::Bound>,
    tcp: Option<TcpListener>,
    /// The data folder's lock, held until the process ends.
    _lock: File,
}

impl Daemon {
    /// Locks the data folder and opens its store. Returns `None` if another daemon holds the lock.
    pub fn start(home: Home) -> Result<Option<Self>> {
        home.create()?;
        network_share::refuse_new_store(&home)?;
        let Some(lock) = lock(&home)? else { return Ok(None) };
        log_to_file(&home);
        let config = Config::load(&home)?;
        let (tcp, mut warnings) = http::bind(config.port);
        warnings.extend(network_share::warning(&home));
        let url = tcp
            .as_ref()
            .and_then(|tcp| tcp.local_addr().ok())
            .map(|address| format!("http://{address}"));

        let vault = Arc::new(Vault::new(&home));
        let settings = Settings {
            freshness: config.freshness,
            hooks: config.hooks,
            init: config.init,
            leases: config.leases,
        };
        let environment = environment(&home, vault.clone(), settings)?;
        let (started_at, connections) = (Timestamp::now(), Arc::default());
        let tokens = http::browser::Tokens::new(&home)?;
        let host = Arc::new(Host { home, started_at, url, tokens, warnings, vault, connections });
        let (containers, container_sockets) = containers::Sockets::new(&host.home);
        let mut router = operations(&host);
        containers.add_operations(&mut router);
        let core = Arc::new(Core::open(environment, router)?);
        containers.open_all(&core);
        let socket = socket::bind(&host.home)?;
        tracing::info!(version = VERSION, pid = std::process::id(), url = host.url, "started");
        Ok(Some(Self { core, host, socket, container_sockets, tcp, _lock: lock }))
    }

    pub fn url(&self) -> Option<&str> {
        self.host.url.as_deref()
    }

    /// Serves calls until the daemon is told to stop.
    pub fn run(self) -> Result<()> {
        let Self { core, host, socket, container_sockets, tcp, _lock } = self;
        // Watch for the lock file or the socket being deleted. Only Unix needs this: Windows cannot delete an open file
        // or pipe.
        #[cfg(unix)]
        std::thread::spawn({
            let (core, connections) = (core.clone(), host.connections.clone());
            let daemon_files = crate::reachable::DaemonFiles::note(&host.home);
            move || daemon_files.keep(&core, &connections)
        });
        std::thread::spawn({
            let (core, connections) = (core.clone(), host.connections.clone());
            move || socket::serve(&socket, None, &core, &connections)
        });
        std::thread::spawn({
            let (core, connections) = (core.clone(), host.connections.clone());
            move || containers::serve(container_sockets, &core, &connections)
        });
        std::thread::spawn({
            let core = core.clone();
            move || indexing::run(&core)
        });
        std::thread::spawn({
            let core = core.clone();
            move || core.follow_conversations()
        });
        std::thread::spawn({
            let core = core.clone();
            move || {
                std::thread::sleep(WATCH_AFTER);
                core.watch();
            }
        });
        std::thread::spawn({
            let core = core.clone();
            move || {
                std::thread::sleep(SYNC_AFTER);
                core.sync_in_background();
            }
        });

        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(Error::internal)?;
        runtime.block_on(async {
            if let Some(tcp) = tcp {
                tokio::spawn(http::serve(
                    tcp,
                    core.clone(),
                    host.home.clone(),
                    host.tokens.clone(),
                ));
            }
            tokio::spawn(tidy(core.clone()));
            tokio::select! {
                () = host.connections.stop.notified() => {}
                _ = tokio::signal::ctrl_c() => {}
                () = terminated() => {}
            }
        });
        core.end_waits();
        host.connections.drain();
        core.close();
        runtime.shutdown_background();
        tracing::info!("stopped");
        Ok(())
    }
}

pub(crate) fn environment(
    home: &Home,
    vault: Arc<Vault>,
    settings: Settings,
) -> Result<Environment> {
    Ok(Environment {
        home: home.clone(),
        user_home: baton_core::user_home(Home::user()?),
        user_name: whoami::username().unwrap_or_else(|_| "person".to_owned()),
        host_name: whoami::hostname().unwrap_or_else(|_| "device".to_owned()),
        secrets: vault,
        volumes: crate::volumes::removable,
        model_folders: indexing::model_folders(home),
        settings,
        traces_enabled: Config::traces_enabled,
        snapshots_enabled: Config::snapshots_enabled,
    })
}

/// The warnings that `status` and `health` share.
fn warnings(
    host: &Host,
    call: &baton_core::Call,
    of_model: Option<String>,
) -> baton_core::Result<Vec<String>> {
    let mut warnings = host.warnings.clone();
    warnings.extend(of_model.or_else(indexing::missing_model_folder));
    warnings.extend(baton_api::outage::warning(&host.home, Timestamp::now()));
    warnings.extend(call.clock_warning().ok().flatten());
    warnings.extend(call.watch_warnings()?);
    warnings.extend(call.sync_warnings());
    Ok(warnings)
}

/// Registers the operations that concern the daemon itself, such as `status` and `stop`.
fn operations(host: &Arc<Host>) -> Router {
    let mut router = Router::default();
    router.on({
        let host = host.clone();
        move |call, _: GetStatus| {
            let store_warning = call.store_warning();
            let search = call.search_readiness()?;
            let (snapshot_bytes, snapshot_limit_bytes) = call.snapshot_usage().unwrap_or_default();
            Ok(DaemonStatus {
                pid: std::process::id(),
                version: VERSION.to_owned(),
                started_at: host.started_at,
                home: host.home.path().to_owned(),
                url: host.url.clone(),
                secret_store: host.vault.store()?,
                entries: call.entries()?,
                model: search.model,
                pending_vectors: search.pending_vectors,
                snapshot_bytes,
                snapshot_limit_bytes,
                connected_agents: host.connections.agents(),
                warnings: [
                    Vec::from_iter(store_warning),
                    warnings(&host, call, search.warning)?,
                    Vec::from_iter(call.consent_warning()?),
                    call.trace_warnings()?,
                ]
                .concat(),
            })
        }
    });
    router.on({
        let host = host.clone();
        move |call, _: CheckHealth| {
            let store_fault = call.store_fault();
            let search = call.model_readiness();
            Ok(Health {
                pid: std::process::id(),
                version: VERSION.to_owned(),
                home: host.home.path().to_owned(),
                entries: call.entries()?,
                model: search.model,
                store_fault,
                foreign_keys: call.foreign_keys()?,
                warnings: warnings(&host, call, search.warning)?,
            })
        }
    });
    router.on({
        let host = host.clone();
        move |_, _: Stop| {
            host.connections.stop.notify_one();
            Ok(Stopping { pid: std::process::id() })
        }
    });
    router.on({
        let host = host.clone();
        move |_, _: MakeBrowserLink| Ok(http::browser::link(&host.tokens, host.url.as_deref())?)
    });
    let vault = host.vault.clone();
    router.on(move |_, _: CheckSecrets| {
        Ok(SecretsChecked { readable: vault.check()?, secret_store: vault.store()? })
    });
    let vault = host.vault.clone();
    router.on(move |_, input: MoveSecrets| {
        Ok(SecretsMoved { moved: vault.move_to(input.to)?, secret_store: input.to })
    });
    router
}

pub(crate) fn lock(home: &Home) -> Result<Option<File>> {
    let path = home.lock_file();
    let failed = |error| Error::file("lock", &path, &error);
    let file = File::options().create(true).append(true).read(true).open(&path).map_err(failed)?;
    // Retry briefly, since clients take the lock for an instant to see whether a daemon is running.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            Err(TryLockError::Error(error)) => return Err(failed(error)),
        }
    }
    Ok(None)
}

/// Sends Baton's own log messages to daily files. Libraries' messages are dropped, since they could contain stored text
/// that `baton erase` would not reach.
fn log_to_file(home: &Home) {
    use tracing_subscriber::prelude::*;
    let files = RollingFileAppender::builder().rotation(Rotation::DAILY).max_log_files(LOG_FILES);
    let folder = home.path().join("logs");
    // Carry on without a log if it cannot be created, so that the store can still be read on a full disk.
    let _ = std::fs::create_dir_all(&folder);
    if let Ok(files) = files.filename_prefix("baton").filename_suffix("log").build(folder) {
        let ours =
            tracing_subscriber::filter::Targets::new().with_target("baton", tracing::Level::INFO);
        let lines = tracing_subscriber::fmt::layer().with_writer(files).log_internal_errors(false);
        let _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
    }
    std::panic::set_hook(Box::new(
        |panic| tracing::error!(location = ?panic.location(), "panicked"),
    ));
}

async fn tidy(core: Arc<Core>) {
    // Wait a minute before the first clean-up, so that it does not delay the call that started the daemon.
    let mut hours =
        tokio::time::interval_at(tokio::time::Instant::now() + Duration::from_secs(60), TIDY_EVERY);
    loop {
        hours.tick().await;
        let source = Source::Socket(Origin::default());
        let input = json!(Tidy { cautious: true });
        if let Err(error) = http::call(core.clone(), source, None, Tidy::NAME, input).await {
            tracing::warn!(%error, "tidying failed");
        }
    }
}

async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut signal) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}
