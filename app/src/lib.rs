//! Holdfast's dashboard.
//!
//! Pages exist only on the server (`ssr`). The browser (`hydrate`) gets three generic [`islands`], which know
//! nothing of applications or plans, so a new page adds nothing to the WASM.
#![forbid(unsafe_code)]

#[cfg(feature = "hydrate")]
mod browser;
#[cfg(feature = "ssr")]
mod components;
pub mod islands;
#[cfg(feature = "ssr")]
mod pages;
pub mod protocol;
pub mod relative_time;
#[cfg(feature = "ssr")]
mod shell;
#[cfg(feature = "ssr")]
mod text;
#[cfg(feature = "ssr")]
mod web;

#[cfg(feature = "ssr")]
pub use web::router;
