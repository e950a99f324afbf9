//! Seals the values that must not be stored in the clear.
//!
//! The nonce is a keyed hash of the value and its place. So a value that stays the same is sealed the same, and
//! snapshots can be compared and de-duplicated without being opened.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD as BASE64};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce, aead::Aead};
use hmac::{Hmac, Mac};
use holdfast_model::{
    discovery::ObjectRef,
    history::{CompactState, Manifest, SEALED, conceal, expanded, sealed_values},
    names::fingerprint,
};
use serde_json::{Value, value::to_raw_value};
use sha2::{Digest, Sha256};

use crate::{Error, Result, cluster::Secrets};

pub const KEY_SECRET: &str = "holdfast-history-key";
/// The entry that seals. Every entry of the Secret can open.
const CURRENT: &str = "key";
const NONCE_BYTES: usize = 24;

pub struct Keyring {
    current: Key,
    others: Vec<Key>,
}

struct Key {
    /// What every value that it sealed starts with.
    prefix: String,
    cipher: XChaCha20Poly1305,
    nonces: Hmac<Sha256>,
}

impl Key {
    fn new(secret: &str) -> Self {
        let secret = secret.trim();
        let derive = |purpose: &str| Sha256::new().chain_update(purpose).chain_update(secret);
        let mut nonce_key = hmac::digest::Key::<Hmac<Sha256>>::default();
        nonce_key[..32].copy_from_slice(&derive("nonces").finalize());
        Self {
            prefix: format!("{SEALED}{}:", fingerprint(&("id", secret))),
            cipher: XChaCha20Poly1305::new(&derive("cipher").finalize()),
            nonces: KeyInit::new(&nonce_key),
        }
    }

    fn seal(&self, place: &str, text: &str) -> String {
        let hash = self.nonces.clone().chain_update(place).chain_update([0]).chain_update(text).finalize().into_bytes();
        let nonce = XNonce::from_fn(|position| hash[position]);
        // Encryption fails only for hundreds of gigabytes. The value would then fail to open, not leak.
        let ciphertext = self.cipher.encrypt(&nonce, text.as_bytes()).unwrap_or_default();
        format!("{}{}", self.prefix, BASE64.encode([&nonce[..], &ciphertext].concat()))
    }

    fn open(&self, sealed: &str) -> Option<String> {
        let bytes = BASE64.decode(sealed.strip_prefix(&self.prefix)?).ok()?;
        let (nonce, ciphertext) = bytes.split_at_checked(NONCE_BYTES)?;
        String::from_utf8(self.cipher.decrypt(nonce.try_into().ok()?, ciphertext).ok()?).ok()
    }
}

impl Keyring {
    /// Makes a key if there is none.
    pub async fn load(secrets: &Secrets) -> Result<Self> {
        let mut entries: BTreeMap<String, String> = secrets.read(KEY_SECRET).await?.unwrap_or_default();
        let current = match entries.remove(CURRENT).filter(|secret| !secret.trim().is_empty()) {
            Some(secret) => secret,
            None => {
                let secret = hex::encode(rand::random::<[u8; 32]>());
                let mut all = entries.clone();
                all.insert(CURRENT.to_owned(), secret.clone());
                secrets.write(KEY_SECRET, &all).await?;
                secret
            }
        };
        Ok(Self { current: Key::new(&current), others: entries.values().map(|secret| Key::new(secret)).collect() })
    }

    pub fn sealed_tree(&self, object: &ObjectRef, manifest: &Manifest) -> Value {
        self.seal(object, manifest.tree(object.kind))
    }

    pub fn seal(&self, object: &ObjectRef, mut tree: Value) -> Value {
        conceal(object.kind, &mut tree, &|name, text| self.current.seal(&format!("{object} {name}"), text));
        tree
    }

    /// Also returns the values that it opened.
    pub fn open(&self, object: &ObjectRef, mut tree: Value) -> Result<(Value, Vec<String>)> {
        let mut opened = Vec::new();
        for text in sealed_values(&mut tree) {
            let plain = [&self.current].into_iter().chain(&self.others).find_map(|key| key.open(text));
            *text = plain.ok_or_else(|| Error::KeyLost { object: object.to_string(), secret: KEY_SECRET })?;
            opened.push(text.clone());
        }
        Ok((tree, opened))
    }

    /// The tree as the current key would have sealed it.
    pub fn resealed(&self, object: &ObjectRef, mut tree: Value) -> Result<Value> {
        if sealed_values(&mut tree).iter().all(|text| text.starts_with(&self.current.prefix)) {
            return Ok(tree);
        }
        Ok(self.seal(object, self.open(object, tree)?.0))
    }

    /// Reseals the members that differ from `other`, so that a new key is not taken for a change.
    /// Returns whether one had to stay as it was, because its key is lost.
    pub fn reseal_unlike(&self, state: &mut CompactState, other: &CompactState) -> Result<bool> {
        let mut is_key_lost = false;
        for (object, json) in state {
            if other.get(object).is_none_or(|other| other.get() != json.get()) {
                match self.resealed(object, expanded(json)?) {
                    Ok(tree) => *json = to_raw_value(&tree)?,
                    Err(_) => is_key_lost = true,
                }
            }
        }
        Ok(is_key_lost)
    }
}
