mod actions;
pub mod detail;
pub mod form;
pub mod list;

const BUILT_IN: &str = "A built-in role cannot be changed; copy it";
