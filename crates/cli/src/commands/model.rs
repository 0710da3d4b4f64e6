//! Fetching the embedding model. Nothing else in Baton downloads it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use baton_api::{Code, Error, Home, Result};
use baton_recall::model::{FILES, File, REPOSITORY, REVISION};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use tempfile::NamedTempFile;
use ureq::tls::{RootCerts, TlsConfig};

use crate::console::{Console, Outcome};

const HUB: &str = "https://huggingface.co";
const TIMEOUT_SECONDS: u64 = 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download the model (24 MB) from Hugging Face, unless it is there already
    Fetch {
        /// Download into this folder, instead of BATON_MODEL_DIR or the data folder
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        let Self::Fetch { to } = self;
        let folder = match to.map_or_else(baton_api::named_folder::model, |to| Ok(Some(to)))? {
            Some(folder) => folder,
            None => {
                let home = Home::find()?;
                home.create()?;
                home.path().join("model")
            }
        };
        let mut downloaded = 0;
        for file in FILES.iter().filter(|file| file.check(&folder.join(file.path)).is_err()) {
            download(file, &folder.join(file.path))?;
            downloaded += file.bytes;
        }
        let output = json!({ "folder": folder.to_string_lossy(), "downloaded_bytes": downloaded });
        console.show(&output, |_| format!("The model is in {}.", folder.display()))
    }
}

/// Downloads one of the model's files to a temporary name, and moves it to `path` only once it is complete and checked.
fn download(file: &File, path: &Path) -> Result<()> {
    let hub = variable("HF_ENDPOINT").unwrap_or_else(|| HUB.to_owned());
    let url =
        format!("{}/{REPOSITORY}/resolve/{REVISION}/{}", hub.trim_end_matches('/'), file.path);
    let failed = |cause: &dyn std::fmt::Display| {
        Error::not_found(
            format!("Could not download {url}: {cause}."),
            "Check the network, HF_ENDPOINT and any proxy, and try again. Until then search goes by words.",
        )
    };
    let is_on = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
    if variable("HF_HUB_OFFLINE").is_some_and(is_on) {
        return Err(Error::invalid(
            "HF_HUB_OFFLINE forbids downloading the model.",
            "Unset it, and try again.",
        ));
    }
    let mut request = agent().get(&url);
    if let Some(token) = variable("HF_TOKEN") {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    let body = request.call().map_err(|error| failed(&error))?.into_body().into_reader();

    let folder = path.parent().unwrap_or(path);
    let unwritable = |error| Error::file("write to", folder, &error);
    std::fs::create_dir_all(folder).map_err(unwritable)?;
    let mut partial = NamedTempFile::new_in(folder).map_err(unwritable)?;
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")
        .map_err(Error::internal)?;
    let bar = ProgressBar::new(file.bytes).with_style(style).with_message(file.path);
    std::io::copy(&mut bar.wrap_read(body.take(file.bytes + 1)), &mut partial)
        .map_err(|error| failed(&error))?;
    bar.finish_and_clear();

    file.check(partial.path()).map_err(|_| {
        let cause = format!("{url} does not have the expected SHA-256.");
        Error::new(
            Code::Tampered,
            cause,
            "Nothing of it was kept. Check HF_ENDPOINT and any proxy.",
        )
    })?;
    // Temporary files are created owner-only, but an installed model must be readable by every user.
    #[cfg(unix)]
    partial
        .as_file()
        .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))
        .map_err(unwritable)?;
    partial.persist(path).map(drop).map_err(|failure| unwritable(failure.error))
}

#[expect(
    deprecated,
    reason = "`ring` lacks post-quantum key exchange, which a public, hash-checked file can do without"
)]
fn agent() -> ureq::Agent {
    let seconds =
        variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
    let timeout = Some(Duration::from_secs(seconds.map_or(TIMEOUT_SECONDS, u64::from)));
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder().tls_config(tls.build());
    config.timeout_connect(timeout).timeout_per_read(timeout).build().into()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
