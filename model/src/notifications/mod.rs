//! What people are told. Every notification is derived from something that is recorded elsewhere.

mod applications;
mod feed;
mod marks;
mod notification;
mod plans;
mod roles;
mod violations;
mod webhook;

pub use applications::*;
pub use feed::*;
pub use marks::*;
pub use notification::*;
pub use plans::*;
pub use roles::*;
pub use violations::*;
pub use webhook::*;
