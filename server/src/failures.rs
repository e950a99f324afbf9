//! Words for what went wrong with an outgoing request, with nothing of its address or its reply in them.

use std::error::Error;

use holdfast_model::outbound::Failure;
use http::{HeaderMap, StatusCode, header::RETRY_AFTER};
use jiff::{SignedDuration, fmt::rfc2822};

use crate::now;

pub fn of_request(error: &reqwest::Error) -> Failure {
    if error.is_timeout() {
        return Failure::Timeout;
    }
    // The outermost error quotes the address, and one about a certificate quotes the host.
    let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    let cause = cause.map_or("the request could not be made".to_owned(), ToString::to_string);
    let host = error.url().and_then(|url| url.host_str());
    Failure::Connection(host.map_or(cause.clone(), |host| cause.replace(host, "…")))
}

pub fn of_status(status: StatusCode, headers: &HeaderMap) -> Failure {
    let retry_after = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()).and_then(|text| {
        let until_date = || Some(rfc2822::parse(text).ok()?.timestamp().duration_since(now()));
        text.parse().ok().map(SignedDuration::from_secs).or_else(until_date)
    });
    Failure::Status { code: status.as_u16(), retry_after }
}
