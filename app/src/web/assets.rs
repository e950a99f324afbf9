//! The stylesheet, the WASM and `public/`, embedded in the binary.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{
        HeaderMap, StatusCode,
        header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY},
    },
    response::{IntoResponse, Response},
};
use holdfast_model::names::fingerprint;
use rust_embed::Embed;

use super::actions::header_text;

/// Each with the suffix of its precompressed files, best first.
const ENCODINGS: [(&str, &str); 2] = [("br", "br"), ("gzip", "gz")];

#[derive(Embed)]
#[folder = "${HOLDFAST_SITE:-../target/site}"]
#[allow_missing = true]
struct Site;

static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hashes: Vec<_> = Site::iter().filter_map(|path| Some(Site::get(&path)?.metadata.sha256_hash())).collect();
    hashes.sort_unstable();
    fingerprint(&hashes)
});

/// Changes whenever an asset does, so browsers may keep what is under it for good.
pub fn root() -> String {
    format!("/assets/{}", *VERSION)
}

pub async fn serve(Path((version, path)): Path<(String, String)>, request: HeaderMap) -> Response {
    let Some(plain) = Site::get(&path) else { return StatusCode::NOT_FOUND.into_response() };
    // During an upgrade, another replica's page may ask for its own version.
    let caching = if version == *VERSION { "public, max-age=31536000, immutable" } else { "no-store" };
    let headers = [(CONTENT_TYPE, plain.metadata.mimetype()), (CACHE_CONTROL, caching), (VARY, "accept-encoding")];
    let accepted = header_text(&request, ACCEPT_ENCODING);
    let compressed = ENCODINGS
        .into_iter()
        .filter(|(encoding, _)| accepted.split(',').any(|offer| offer.trim() == *encoding))
        .find_map(|(encoding, suffix)| Some((encoding, Site::get(&format!("{path}.{suffix}"))?)));
    match compressed {
        Some((encoding, file)) => (headers, [(CONTENT_ENCODING, encoding)], file.data).into_response(),
        None => (headers, plain.data).into_response(),
    }
}
