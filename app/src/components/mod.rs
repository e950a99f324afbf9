//! The one set of parts from which pages are built. Their classes are in `style/`.

mod badge;
mod banner;
mod button;
mod card;
mod dialog;
mod empty;
mod field;
mod filter;
mod form;
mod header;
mod icon;
mod list;
mod pager;
mod table;
mod time;

pub use badge::*;
pub use banner::*;
pub use button::*;
pub use card::*;
pub use dialog::*;
pub use empty::*;
pub use field::*;
pub use filter::*;
pub use form::*;
pub use header::*;
pub use icon::*;
pub use list::*;
pub use pager::*;
pub use table::*;
pub use time::*;
