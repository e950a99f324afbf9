//! How fast strangers may knock, and how fast refusals may fill the audit log.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    net::{IpAddr, Ipv6Addr, SocketAddr},
    num::NonZeroU32,
    sync::atomic::{AtomicU64, Ordering},
};

use axum::extract::ConnectInfo;
use governor::{DefaultDirectRateLimiter, DefaultKeyedRateLimiter, Quota, RateLimiter};
use http::request::Parts;

use crate::{Error, Result};

/// Keys share this many buckets, which bounds the memory whoever knocks.
const BUCKETS: u64 = 4096;

pub struct Limits {
    sign_ins: DefaultKeyedRateLimiter<u64>,
    all_sign_ins: DefaultDirectRateLimiter,
    refusals: DefaultKeyedRateLimiter<u64>,
    unlisted_refusals: AtomicU64,
    hasher: RandomState,
}

fn quota(per_second: u32, burst: u32) -> Quota {
    let positive = |number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN);
    Quota::per_second(positive(per_second)).allow_burst(positive(burst))
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            sign_ins: RateLimiter::keyed(quota(2, 60)),
            all_sign_ins: RateLimiter::direct(quota(100, 1000)),
            refusals: RateLimiter::keyed(quota(1, 200)),
            unlisted_refusals: AtomicU64::new(0),
            hasher: RandomState::new(),
        }
    }
}

impl Limits {
    fn bucket(&self, key: impl Hash) -> u64 {
        self.hasher.hash_one(key) % BUCKETS
    }

    pub fn admit_sign_in(&self, address: IpAddr) -> Result<()> {
        // One subscriber has a whole /64.
        let network = match address {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64).into(),
            address => address,
        };
        let is_admitted = self.sign_ins.check_key(&self.bucket(network)).is_ok() && self.all_sign_ins.check().is_ok();
        if is_admitted { Ok(()) } else { Err(Error::TooManyAttempts) }
    }

    /// Whether to list this refusal, and if so how many were only counted since the last. Strangers count as one.
    pub fn admit_refusal(&self, username: Option<&str>) -> Option<u64> {
        if self.refusals.check_key(&self.bucket(username)).is_ok() {
            return Some(self.unlisted_refusals.swap(0, Ordering::Relaxed));
        }
        self.unlisted_refusals.fetch_add(1, Ordering::Relaxed);
        None
    }
}

/// A peer on a private network is taken to be the ingress, and the address that it appended to be the client.
pub fn client_address(parts: &Parts) -> IpAddr {
    let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
    let peer = peer.map_or(Ipv6Addr::UNSPECIFIED.into(), |peer| peer.ip().to_canonical());
    let is_near = match peer {
        IpAddr::V4(peer) => peer.is_private() || peer.is_loopback(),
        IpAddr::V6(peer) => peer.is_unique_local() || peer.is_loopback(),
    };
    let last = parts.headers.get_all("x-forwarded-for").iter().next_back().filter(|_| is_near);
    last.and_then(|line| line.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()).unwrap_or(peer)
}
