use leptos::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Glyph {
    Alert,
    ArrowDown,
    ArrowUp,
    Ban,
    Bell,
    Bolt,
    Check,
    Clock,
    Cross,
    Cube,
    Dashed,
    Disk,
    Download,
    Exit,
    Eye,
    File,
    Globe,
    Info,
    Key,
    Left,
    Lock,
    Minus,
    Pencil,
    Person,
    Plus,
    Pulse,
    Right,
    Route,
    Search,
    Shield,
    Sliders,
    Snowflake,
    Turning,
    Undo,
}

macro_rules! circled {
    ($inside:literal) => {
        concat!("M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z", $inside)
    };
}

impl Glyph {
    /// A stroke on a grid of 16 by 16.
    pub fn path(self) -> &'static str {
        match self {
            Self::Alert => "M8 2.25 14.25 13.25H1.75zM8 6.5v3M8 11.4v.1",
            Self::ArrowDown => "M8 3v10M4.5 9.5 8 13l3.5-3.5",
            Self::ArrowUp => "M8 13V3M4.5 6.5 8 3l3.5 3.5",
            Self::Ban => circled!("M3.6 3.6l8.8 8.8"),
            Self::Bell => "M2.75 11.75 4 9.75V6.25a4 4 0 0 1 8 0v3.5l1.25 2zM6.5 13.75c.75.75 2.25.75 3 0",
            Self::Bolt => "M9 1.75 3.25 9H8l-1 5.25L12.75 7H8z",
            Self::Check => circled!("M5.25 8.25 7.25 10.25 10.75 6"),
            Self::Clock => circled!("M8 4.75V8l2.25 1.5"),
            Self::Cross => circled!("M5.75 5.75l4.5 4.5M10.25 5.75l-4.5 4.5"),
            Self::Cube => "M8 1.75 13.75 4.75v6.5L8 14.25 2.25 11.25v-6.5zM2.5 5 8 8l5.5-3M8 8v6",
            Self::Dashed => {
                "M6.5 2h3M6.5 14h3M2 6.5v3M14 6.5v3M3.4 4.1l.7-.7M11.9 3.4l.7.7M3.4 11.9l.7.7M11.9 12.6l.7-.7"
            }
            Self::Disk => {
                "M2.75 4c0-3 10.5-3 10.5 0v8c0 3-10.5 3-10.5 0zM2.75 4c0 3 10.5 3 10.5 0M2.75 8c0 3 10.5 3 10.5 0"
            }
            Self::Download => "M8 2.5v8M4.75 7.5 8 10.75 11.25 7.5M3 13.5h10",
            Self::Exit => "M6.5 2.5H3v11h3.5M6.5 8H14M11 5l3 3-3 3",
            Self::Eye => "M1.5 8C4 2.5 12 2.5 14.5 8 12 13.5 4 13.5 1.5 8zM8 6.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z",
            Self::File => "M3.5 1.75H9l3.5 3.5v9h-9zM6 8h4M6 11h4",
            Self::Globe => circled!("M1.75 8h12.5M8 1.75c-3.5 3.5-3.5 9 0 12.5 3.5-3.5 3.5-9 0-12.5"),
            Self::Info => circled!("M8 7.5V11M8 5v.1"),
            Self::Key => "M5 8a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM7.25 8.75 13.5 2.5M11.5 4.5l2 2",
            Self::Left => "M10 3.5 5.5 8l4.5 4.5",
            Self::Lock => "M3.25 7h9.5v7h-9.5zM5.25 7V4.75a2.75 2.75 0 0 1 5.5 0V7",
            Self::Minus => circled!("M5.25 8h5.5"),
            Self::Pencil => "M2.5 13.5l.75-3.25 8-8 2.5 2.5-8 8z",
            Self::Person => "M8 2.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5zM2.75 14c.5-5 10-5 10.5 0",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Pulse => "M1.5 8h3L6.5 3l3 10 2-5h3",
            Self::Right => "M6 3.5 10.5 8 6 12.5",
            Self::Route => "M1.75 8H6l4-4h4M6 8l4 4h4M12 2l2 2-2 2M12 10l2 2-2 2",
            Self::Search => "M7 2.25a4.75 4.75 0 1 0 0 9.5 4.75 4.75 0 0 0 0-9.5zM10.5 10.5 14 14",
            Self::Shield => "M8 1.75l5.25 2V8c0 3-2.25 5.25-5.25 6.25C5 13.25 2.75 11 2.75 8V3.75z",
            Self::Sliders => "M2 4.5h12M2 11.5h12M5.5 2.25v4.5M10.5 9.25v4.5",
            Self::Snowflake => {
                "M8 1.5v13M2.4 4.75l11.2 6.5M2.4 11.25l11.2-6.5M6.25 2 8 3.75 9.75 2M6.25 14 8 12.25 9.75 14"
            }
            Self::Turning => "M13.5 8a5.5 5.5 0 1 1-1.75-4M12.25 1.5v3h-3",
            Self::Undo => "M5.5 2.75 2.5 5.75l3 3M2.75 5.75H10a3.75 3.75 0 0 1 0 7.5H6",
        }
    }
}

/// Decoration: the text beside it says the same.
#[component]
pub fn Icon(glyph: Glyph) -> impl IntoView {
    view! {
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d=glyph.path() />
        </svg>
    }
}

#[component]
pub fn Logo() -> impl IntoView {
    view! { <img src=format!("{}/favicon.svg", crate::web::assets::root()) alt="" width="22" height="22" /> }
}
