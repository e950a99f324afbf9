mod actions;
pub mod detail;
pub mod list;
pub mod ways_in;
pub mod why;
