use holdfast_model::resources::NotificationKind;

use crate::components::*;

impl State for NotificationKind {
    fn look(&self) -> Look {
        match self {
            Self::ApprovalAsked => Look::new(Tone::Accent, Glyph::Person, "Approval asked"),
            Self::ApprovalDecided => Look::new(Tone::Neutral, Glyph::Person, "Approval decided"),
            Self::FreezeSoon => Look::new(Tone::Ice, Glyph::Clock, "Freeze about to start"),
            Self::FreezeStarted => Look::new(Tone::Ice, Glyph::Snowflake, "Freeze started"),
            Self::FreezeEnded => Look::new(Tone::Neutral, Glyph::Snowflake, "Freeze ended"),
            Self::GlassBroken => Look::new(Tone::Warn, Glyph::Bolt, "Broken glass"),
            Self::Drift => Look::new(Tone::Warn, Glyph::Turning, "Drift"),
            Self::Violations => Look::new(Tone::Warn, Glyph::Ban, "Violations"),
            Self::Incident => Look::new(Tone::Bad, Glyph::Alert, "Incident"),
            Self::Recovery => Look::new(Tone::Good, Glyph::Check, "Recovery"),
            Self::Rollback => Look::new(Tone::Accent, Glyph::Undo, "Rollback"),
            Self::RolesChanged => Look::new(Tone::Neutral, Glyph::Key, "Role change"),
        }
    }
}
