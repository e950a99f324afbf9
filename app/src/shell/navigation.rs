use leptos::prelude::*;
use strum::{Display, VariantArray};

use crate::components::*;

/// The entries of the navigation, in order.
#[derive(Clone, Copy, PartialEq, Eq, Display, VariantArray)]
pub enum Section {
    Overview,
    Applications,
    Changes,
    Plans,
    Violations,
    Trilio,
    Operators,
    Access,
    Audit,
    Settings,
}

impl Section {
    fn link(self) -> (&'static str, Glyph) {
        match self {
            Self::Overview => ("/", Glyph::Pulse),
            Self::Applications => ("/applications", Glyph::Cube),
            Self::Changes => ("/changes", Glyph::Clock),
            Self::Plans => ("/plans", Glyph::Snowflake),
            Self::Violations => ("/violations", Glyph::Ban),
            Self::Trilio => ("/trilio", Glyph::Disk),
            Self::Operators => ("/operators", Glyph::Turning),
            Self::Access => ("/access", Glyph::Person),
            Self::Audit => ("/audit", Glyph::File),
            Self::Settings => ("/settings", Glyph::Sliders),
        }
    }
}

#[component]
pub fn Navigation(current: Option<Section>) -> impl IntoView {
    let entry = |&section: &Section| {
        let (href, glyph) = section.link();
        view! {
            <a href=href aria-current=(current == Some(section)).then_some("page")>
                <Icon glyph />
                {section.to_string()}
            </a>
        }
    };
    view! { <nav aria-label="Main">{Section::VARIANTS.iter().map(entry).collect_view()}</nav> }
}
