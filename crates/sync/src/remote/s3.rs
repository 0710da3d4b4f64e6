//! An S3-compatible bucket used as a sync remote. It needs only the list, get, put and delete requests.

use std::time::Duration;

use futures::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{ClientOptions, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::Runtime;

use super::{Credentials, Listed, Listing, ROOT, Remote, RemoteError};

/// The timeout for one request: long enough to transfer one file over a very slow connection.
const TIMEOUT: Duration = Duration::from_secs(300);
/// Retry only a little, since a person may be waiting and the next sync tries again anyway.
const RETRIES: usize = 2;

pub struct Bucket {
    store: AmazonS3,
    root: Path,
    runtime: Runtime,
}

impl Bucket {
    pub fn open(
        url: &str,
        endpoint: Option<&str>,
        region: Option<&str>,
        credentials: Credentials,
    ) -> Result<Self, RemoteError> {
        choose_tls();
        let address = url.split_once("://").map_or(url, |(_, address)| address);
        let (bucket, prefix) = address.split_once('/').unwrap_or((address, ""));
        check_addressable(bucket, region, &credentials)?;
        let endpoint = endpoint.map(normalised).transpose()?;
        let options = ClientOptions::new().with_timeout(TIMEOUT).with_allow_http(
            endpoint.as_ref().is_some_and(|endpoint| endpoint.starts_with("http://")),
        );
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(region.unwrap_or("us-east-1"))
            .with_access_key_id(credentials.access_key_id)
            .with_secret_access_key(credentials.secret_access_key)
            .with_client_options(options)
            .with_disable_bulk_delete(true)
            .with_retry(RetryConfig { max_retries: RETRIES, ..RetryConfig::default() });
        if let Some(endpoint) = endpoint {
            builder = builder.with_endpoint(endpoint);
        }
        if let Some(token) = credentials.session_token {
            builder = builder.with_token(token);
        }
        Ok(Self {
            store: builder.build()?,
            root: Path::from(format!("{prefix}/{ROOT}")),
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()?,
        })
    }

    fn key(&self, path: &str) -> Result<Path, RemoteError> {
        Ok(Path::parse(format!("{}/{path}", self.root)).map_err(object_store::Error::from)?)
    }
}

#[expect(
    deprecated,
    reason = "`ring` lacks post-quantum key exchange, which every file has of its own"
)]
fn choose_tls() {
    // Ignore a failure: it only means that a TLS provider is already installed.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The endpoint as the HTTP client will send it. A request is signed with its host as written, so a default port such
/// as `:443`, which the client leaves out, must not stay in.
pub(super) fn normalised(endpoint: &str) -> Result<String, RemoteError> {
    let is_usable = |url: &reqwest::Url| {
        matches!(url.scheme(), "http" | "https")
            && url.domain().is_none_or(is_name)
            && !url.path().contains(['|', '^', '[', ']'])
            && url.as_str() == url.origin().ascii_serialization() + url.path()
    };
    let url = reqwest::Url::parse(endpoint).ok().filter(is_usable);
    let fault = || RemoteError::Failed("its endpoint is not a plain http or https address".into());
    Ok(url.ok_or_else(fault)?.as_str().trim_end_matches('/').to_owned())
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_graphic())
}

/// Rejects settings that cannot go into a URL or an HTTP header, because the S3 client would panic on them.
fn check_addressable(
    bucket: &str,
    region: Option<&str>,
    credentials: &Credentials,
) -> Result<(), RemoteError> {
    let fault = if !is_name(bucket) || !region.is_none_or(is_name) {
        "a bucket's name and its region are letters, digits, dots and dashes"
    } else if !is_plain(&credentials.access_key_id)
        || !credentials.session_token.as_deref().is_none_or(is_plain)
    {
        "its credentials hold a space or a control character"
    } else {
        return Ok(());
    };
    Err(RemoteError::Failed(fault.into()))
}

impl Remote for Bucket {
    /// A bucket has no folders to make.
    fn prepare(&self) -> Result<(), RemoteError> {
        Ok(())
    }

    fn list(&self) -> Result<Listing, RemoteError> {
        let objects: Vec<_> =
            self.runtime.block_on(self.store.list(Some(&self.root)).try_collect())?;
        let root = format!("{}/", self.root);
        let listed = |object: object_store::ObjectMeta| {
            let path = object.location.as_ref().strip_prefix(&root)?.to_owned();
            Some(Listed { path, size: object.size, stamp: stamp(object.size, object.e_tag) })
        };
        Ok(Listing {
            files: objects.into_iter().filter_map(listed).collect(),
            unreadable: Vec::new(),
        })
    }

    fn get(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        let key = self.key(path)?;
        self.runtime.block_on(async {
            let mut chunks = match self.store.get(&key).await {
                Err(object_store::Error::NotFound { .. }) => return Ok(None),
                found => found?.into_stream(),
            };
            let mut bytes = Vec::new();
            while (bytes.len() as u64) < limit
                && let Some(chunk) = chunks.try_next().await?
            {
                bytes.extend_from_slice(&chunk);
            }
            bytes.truncate(limit as usize);
            Ok(Some(bytes))
        })
    }

    fn put(&self, path: &str, bytes: Vec<u8>) -> Result<Listed, RemoteError> {
        let size = bytes.len() as u64;
        let put = self.runtime.block_on(self.store.put(&self.key(path)?, bytes.into()))?;
        Ok(Listed { path: path.to_owned(), size, stamp: stamp(size, put.e_tag) })
    }

    fn delete(&self, path: &str) -> Result<(), RemoteError> {
        match self.runtime.block_on(self.store.delete(&self.key(path)?)) {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            deleted => Ok(deleted?),
        }
    }
}

fn stamp(size: u64, tag: Option<String>) -> String {
    format!("{size}@{}", tag.unwrap_or_default().trim_matches('"'))
}

impl From<object_store::Error> for RemoteError {
    /// The S3 client's message is a whole paragraph, so show only the server's error code or, failing that, the
    /// innermost cause.
    fn from(error: object_store::Error) -> Self {
        let whole = error.to_string();
        let code = whole.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<'));
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let innermost = format!("{:.300}", causes.last().unwrap_or(&error).to_string());
        match code.map(|(code, _)| code) {
            Some("XMinioStorageFull" | "QuotaExceeded" | "InsufficientStorage") => Self::Full,
            Some(
                code @ ("AccessDenied"
                | "InvalidAccessKeyId"
                | "SignatureDoesNotMatch"
                | "InvalidToken"
                | "ExpiredToken"),
            ) => Self::Denied(format!("the store answers {code}")),
            Some(code) => Self::Failed(format!("the store answers {code:.80}")),
            None => Self::Failed(innermost),
        }
    }
}
