//! HTTP requests to servers other than the API server.

use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(10);

/// It follows no redirect, so a request goes only where an Admin pointed it.
pub fn client() -> reqwest::ClientBuilder {
    // Fails only when it is installed already.
    #[expect(deprecated, reason = "kube and the witness use ring too; a second provider would double the TLS code")]
    drop(rustls::crypto::ring::default_provider().install_default());
    reqwest::Client::builder()
        .user_agent(concat!("holdfast/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .timeout(PATIENCE)
}
