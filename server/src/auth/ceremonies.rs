//! What a sign-in must remember between its two requests.
//!
//! The browser carries it, encrypted. So strangers who begin sign-ins cost no memory, and any replica can finish one.
//! Only a ceremony that succeeds is written down, which makes it single-use.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce, aead::Aead};
use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use object_store::{ObjectStoreExt, PutMode, PutPayload, path::Path};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::random_token;
use crate::{Error, Holdfast, Result, now};

/// Long enough for a provider's password and second factor.
const LIFETIME: SignedDuration = SignedDuration::from_mins(10);
pub const SIGN_IN_SECRET: &str = "holdfast-sign-in-key";
const SPENT_FOLDER: &str = "spent-ceremonies";
const NONCE_BYTES: usize = 24;

#[derive(Default)]
pub struct CeremonyKey(OnceCell<XChaCha20Poly1305>);

#[derive(Serialize, Deserialize)]
struct StoredKey {
    key: String,
}

#[derive(Serialize, Deserialize)]
pub struct Pending<State> {
    id: String,
    expires_at: Timestamp,
    pub state: State,
}

impl Holdfast {
    async fn ceremony_cipher(&self) -> Result<&XChaCha20Poly1305> {
        let load = async || {
            let StoredKey { key } =
                self.secrets.read_or_create(SIGN_IN_SECRET, &StoredKey { key: random_token() }).await?;
            Ok(XChaCha20Poly1305::new(&Sha256::digest(key)))
        };
        self.ceremony_key.0.get_or_try_init(load).await
    }

    pub(super) async fn seal(&self, state: impl Serialize) -> Result<String> {
        let text = serde_json::to_vec(&Pending { id: random_token(), expires_at: now() + LIFETIME, state })?;
        let nonce = XNonce::from(rand::random::<[u8; NONCE_BYTES]>());
        // Encryption fails only for hundreds of gigabytes. The ceremony would then fail to open.
        let sealed = self.ceremony_cipher().await?.encrypt(&nonce, &*text).unwrap_or_default();
        Ok(BASE64.encode([&nonce[..], &sealed].concat()))
    }

    pub(super) async fn unseal<State: DeserializeOwned>(&self, sealed: &str) -> Result<Pending<State>> {
        let cipher = self.ceremony_cipher().await?;
        let open = || {
            let bytes = BASE64.decode(sealed).ok()?;
            let (nonce, sealed) = bytes.split_at_checked(NONCE_BYTES)?;
            serde_json::from_slice::<Pending<State>>(&cipher.decrypt(nonce.try_into().ok()?, sealed).ok()?).ok()
        };
        open().filter(|pending| pending.expires_at > now()).ok_or(Error::CeremonyOver)
    }

    /// Succeeds once for each ceremony.
    pub(super) async fn spend<State>(&self, pending: &Pending<State>) -> Result<()> {
        let (store, folder) = (&self.blobs.store, Path::from(SPENT_FOLDER));
        // Twice the lifetime leaves room for the storage's clock to differ.
        let forgotten = (now() - LIFETIME * 2).as_second();
        for mark in store.list(Some(&folder)).try_collect::<Vec<_>>().await? {
            if mark.last_modified.timestamp() < forgotten {
                drop(store.delete(&mark.location).await);
            }
        }
        match store.put_opts(&folder.join(pending.id.as_str()), PutPayload::new(), PutMode::Create.into()).await {
            Err(object_store::Error::AlreadyExists { .. }) => Err(Error::CeremonyOver),
            written => Ok(written.map(drop)?),
        }
    }
}
