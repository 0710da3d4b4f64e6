use baton_api::Result;

/// Where secrets are kept: the OS keychain, or a file on a machine that has none.
pub trait Secrets: Send + Sync {
    /// `None` means that it was never stored. A secret that cannot be read just now is an error, never `None`.
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;

    fn put(&self, name: &str, secret: &[u8]) -> Result<()>;
}

pub(crate) fn generate() -> Result<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(baton_api::Error::internal)?;
    Ok(secret)
}
