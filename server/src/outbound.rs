//! HTTP requests to servers other than the API server.

use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(10);

/// It follows no redirect, so a request goes only where an Admin pointed it.
pub fn client() -> reqwest::ClientBuilder {
    patient_client().timeout(PATIENCE)
}

/// For another replica, which is reached directly and may answer with a stream.
pub(crate) fn peer_client() -> reqwest::ClientBuilder {
    patient_client().no_proxy().tls_certs_only([])
}

pub(crate) fn install_tls_provider() {
    // Fails only when it is installed already.
    #[expect(deprecated, reason = "kube and the witness use ring too; a second provider would double the TLS code")]
    drop(rustls::crypto::ring::default_provider().install_default());
}

fn patient_client() -> reqwest::ClientBuilder {
    install_tls_provider();
    reqwest::Client::builder()
        .user_agent(concat!("holdfast/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
}
