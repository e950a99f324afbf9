//! What the islands do. They find their work by attribute, so pages opt in with markup alone.

mod clock;
mod dom;
pub mod forms;
mod http;
pub mod live;
mod morph;
pub mod passkey;
mod problems;
mod refresh;
mod reveal;
mod toast;
mod upload;
