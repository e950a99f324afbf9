use holdfast_model::access::{Action, Caller};
use leptos::prelude::*;
use strum::{Display, VariantArray};

use crate::{components::*, text::capitalized};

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

    /// Why the caller would find nothing there.
    fn obstacle(self, caller: &Caller) -> Option<String> {
        let any_of: &[Action] = match self {
            Self::Overview => &[],
            Self::Applications | Self::Changes => &[Action::ViewApplications],
            Self::Plans => &[Action::ViewPlans],
            Self::Violations => &[Action::ViewViolations],
            Self::Trilio => &[Action::ViewTrilio],
            Self::Operators => &[Action::ViewOperators],
            Self::Access => &[Action::ViewGroups, Action::ViewRoles, Action::ViewUsers],
            Self::Audit => &[Action::ViewAudit],
            Self::Settings => &[Action::ViewSettings],
        };
        any_of.iter().map(|action| caller.reach(*action)).reduce(Result::or)?.err().map(capitalized)
    }
}

pub fn navigation(current: Option<Section>, caller: &Caller) -> AnyView {
    let entry = |&section: &Section| {
        let ((href, glyph), obstacle) = (section.link(), section.obstacle(caller));
        let (href, disabled) = (obstacle.is_none().then_some(href), obstacle.is_some().then_some("true"));
        view! {
            <a
                href=href
                aria-disabled=disabled
                title=obstacle
                aria-current=(current == Some(section)).then_some("page")
            >
                <Icon glyph />
                {section.to_string()}
            </a>
        }
    };
    view! { <nav aria-label="Main">{Section::VARIANTS.iter().map(entry).collect_view()}</nav> }.into_any()
}
