//! Where the keys to a bucket come from: the keychain, or an AWS profile that is asked again as they expire.

use baton_api::Error;
use baton_api::sync::{AwsProfile, BucketAccess};
use baton_sync::{Credentials, Location, Profile};
use serde::{Deserialize, Serialize};

use super::remotes;
use crate::kernel::{Call, Result};

/// What the keychain holds for a bucket.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum KeySource {
    Fixed(Credentials),
    Profile(Profile),
}

impl KeySource {
    /// The bucket at `url` and the source of its keys, as the person gave them. A bucket that is already a remote keeps
    /// its endpoint and region unless new ones are given, so that renewing its keys cannot send them elsewhere.
    pub fn given(call: &Call, url: String, access: BucketAccess) -> Result<(Location, Self)> {
        let BucketAccess { endpoint, region, session_token, .. } = access;
        let source = match (access.access_key_id.zip(access.secret_access_key), access.profile) {
            (Some((access_key_id, secret_access_key)), _) => {
                Self::Fixed(Credentials { access_key_id, secret_access_key, session_token })
            }
            (None, Some(AwsProfile { name, config_file, credentials_file, search_path })) => {
                Self::Profile(Profile { name, config_file, credentials_file, search_path })
            }
            (None, None) => {
                return Err(Error::invalid("A bucket needs credentials.", HOW_TO_GIVE).into());
            }
        };
        let state = call.syncing().state()?;
        let known = state.remotes.iter().find(|remote| remote.to_string() == url);
        let (usual_endpoint, usual_region) = match (known, &source) {
            (Some(Location::Bucket { endpoint, region, .. }), _) => {
                (endpoint.clone(), region.clone())
            }
            (_, Self::Profile(profile)) => profile.address().map_err(|error| {
                Error::invalid(format!("Could not use {url}: {error}."), HOW_TO_GIVE)
            })?,
            _ => (None, None),
        };
        let (endpoint, region) = (endpoint.or(usual_endpoint), region.or(usual_region));
        Ok((Location::Bucket { url, endpoint, region }, source))
    }

    pub fn stored(call: &Call, bucket: &Location) -> Result<Self> {
        call.secret(&bucket.to_string(), |json| serde_json::from_str(json).ok())
    }

    pub fn store(&self, call: &Call, bucket: &Location) -> Result<()> {
        call.keep_secret(&bucket.to_string(), serde_json::to_string(self)?)
    }

    /// The keys to use now.
    pub fn credentials(&self, call: &Call, bucket: &Location) -> Result<Credentials> {
        let profile = match self {
            Self::Fixed(credentials) => return Ok(credentials.clone()),
            Self::Profile(profile) => profile,
        };
        let (cache, name) = (&call.syncing().issued_keys, bucket.to_string());
        let cached =
            cache.lock().get(&name).filter(|(by, it)| by == profile && it.is_reusable()).cloned();
        if let Some((_, issued)) = cached {
            return Ok(issued.credentials);
        }
        let issued = profile.issue().map_err(|error| remotes::failed(bucket, &error))?;
        cache.lock().insert(name, (profile.clone(), issued.clone()));
        Ok(issued.credentials)
    }
}

pub const HOW_TO_GIVE: &str = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give --profile. For SSO or a role, \
    give a profile with `credential_process = aws configure export-credentials --profile NAME`.";
