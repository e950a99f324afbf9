use leptos::prelude::*;

use super::{Glyph, Icon};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Neutral,
    Accent,
    Good,
    Warn,
    Bad,
    /// For what is frozen.
    Ice,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Neutral => "tone-neutral",
            Self::Accent => "tone-accent",
            Self::Good => "tone-good",
            Self::Warn => "tone-warn",
            Self::Bad => "tone-bad",
            Self::Ice => "tone-ice",
        }
    }
}

/// How a state is shown. It always has a shape and a word besides its colour.
#[derive(Clone, Copy)]
pub struct Look {
    pub tone: Tone,
    pub glyph: Glyph,
    pub label: &'static str,
}

pub trait State {
    fn look(&self) -> Look;
}

impl Look {
    pub fn new(tone: Tone, glyph: Glyph, label: &'static str) -> Self {
        Self { tone, glyph, label }
    }
}

#[component]
pub fn Badge(look: Look) -> impl IntoView {
    view! {
        <span class=format!("badge {}", look.tone.class())>
            <Icon glyph=look.glyph />
            {look.label}
        </span>
    }
}
