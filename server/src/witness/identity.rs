//! The witness's certificate and the secret in its address, kept in a Secret so that they outlive a restart.

use std::sync::Arc;

use holdfast_model::enforcement::WitnessEndpoint;
use jiff::{SignedDuration, Timestamp};
use rcgen::{CertificateParams, KeyPair};
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use serde::{Deserialize, Serialize};
use time::OffsetDateTime;
use tokio_rustls::TlsAcceptor;
use url::Url;

use crate::{Error, Result, cluster::Secrets, now};

const SECRET: &str = "holdfast-witness";
const LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
const RENEW_AFTER: SignedDuration = SignedDuration::from_hours(240 * 24);
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    host: String,
    certificate: String,
    key: String,
    path_secret: String,
    issued_at: Timestamp,
}

/// What the listener needs.
#[derive(Clone)]
pub struct Serving {
    pub tls: TlsAcceptor,
    pub path_secret: Arc<str>,
    /// For a follower, to reach the leader's witness.
    pub relay: Option<reqwest::Client>,
}

fn failed(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Certificate(error.into())
}

/// Lowercase, as the path of a webhook's Service has to be.
fn path_secret() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}

impl Identity {
    /// The stored identity, renewed first if it is old, damaged or for another host.
    pub async fn current(secrets: &Secrets, host: &str) -> Result<Self> {
        let stored = match secrets.read::<Self>(SECRET).await {
            Err(Error::Encoding(_)) => None,
            stored => stored?.filter(|stored| stored.serving().is_ok()),
        };
        let fresh = match stored {
            Some(stored) if stored.host == host && now() < stored.issued_at + RENEW_AFTER => return Ok(stored),
            // Open connections outlast the moment until the API server has the new certificate.
            Some(stored) => Self::issue(host, &KeyPair::from_pem(&stored.key).map_err(failed)?, stored.path_secret)?,
            None => Self::issue(host, &KeyPair::generate().map_err(failed)?, path_secret())?,
        };
        secrets.write(SECRET, &fresh).await?;
        Ok(fresh)
    }

    /// Nothing unless the leader has issued another than the `known` one.
    pub async fn for_follower(secrets: &Secrets, known: Option<&Self>) -> Result<Option<(Self, Serving)>> {
        let stored = secrets.read::<Self>(SECRET).await?;
        let Some(new) = stored.filter(|stored| Some(stored) != known) else { return Ok(None) };
        let serving =
            Serving { relay: Some(super::relay::client(&new.certificate).map_err(failed)?), ..new.serving()? };
        Ok(Some((new, serving)))
    }

    fn issue(host: &str, key: &KeyPair, path_secret: String) -> Result<Self> {
        let (issued_at, mut params) = (now(), CertificateParams::new([host.to_owned()]).map_err(failed)?);
        let date = |at: Timestamp| OffsetDateTime::from_unix_timestamp(at.as_second()).map_err(failed);
        (params.not_before, params.not_after) = (date(issued_at - CLOCK_SKEW)?, date(issued_at + LIFETIME)?);
        let certificate = params.self_signed(key).map_err(failed)?.pem();
        Ok(Self { host: host.to_owned(), certificate, key: key.serialize_pem(), path_secret, issued_at })
    }

    pub fn endpoint(&self, base: &Url) -> WitnessEndpoint {
        let url = format!("{}/{}", base.origin().ascii_serialization(), self.path_secret);
        WitnessEndpoint { url, ca_bundle: self.certificate.clone() }
    }

    pub fn serving(&self) -> Result<Serving> {
        let certificate = CertificateDer::from_pem_slice(self.certificate.as_bytes()).map_err(failed)?;
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).map_err(failed)?;
        #[expect(deprecated, reason = "kube is built on ring, and a second provider would clash")]
        let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = builder
            .with_safe_default_protocol_versions()
            .map_err(failed)?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)
            .map_err(failed)?;
        Ok(Serving { tls: Arc::new(config).into(), path_secret: self.path_secret.as_str().into(), relay: None })
    }
}
