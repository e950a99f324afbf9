use std::{
    net::{Ipv4Addr, TcpListener},
    ops::Range,
    sync::{
        LazyLock,
        atomic::{AtomicU16, Ordering},
    },
};

use anyhow::{Context, Result};

/// Below the kernel's ephemeral range, so that no outgoing connection takes a port before its server binds it.
const PORTS: Range<u16> = 12_000..32_000;

/// Counting up keeps parallel tests apart; the random start keeps processes apart.
static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(rand::random()));

pub fn free() -> Result<u16> {
    PORTS
        .map(|_| PORTS.start + NEXT.fetch_add(1, Ordering::Relaxed) % (PORTS.end - PORTS.start))
        .find(|&port| is_free(port))
        .context("no loopback port is free")
}

pub fn is_free(port: u16) -> bool {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()
}

/// For plain HTTP on this machine: no proxy, no certificates, and redirects are left to the caller.
pub fn loopback_client() -> reqwest::Result<reqwest::Client> {
    // Fails only when it is installed already.
    #[expect(deprecated, reason = "kube and the witness use ring too; a second provider would double the TLS code")]
    drop(rustls::crypto::ring::default_provider().install_default());
    reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none()).build()
}
