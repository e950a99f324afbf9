use leptos::prelude::*;

use crate::components::*;

const TABS: [(&str, &str); 4] = [
    ("General", "/settings"),
    ("Sign-in", "/settings/sign-in"),
    ("Webhooks", "/settings/notifications"),
    ("AI", "/settings/ai"),
];

pub fn header() -> AnyView {
    let summary = "Changes take effect at once, for everyone".into_any();
    (view! { <PageHeader title="Settings" summary /> }, tabs()).into_any()
}

pub fn tabs() -> AnyView {
    view! {
        <div id="tabs">
            <Tabs label="Settings" tabs=TABS.map(|(label, path)| (label, path.to_owned())).to_vec() />
        </div>
    }
    .into_any()
}

/// A few settings that are saved together.
#[component]
pub fn SettingsCard(
    id: &'static str,
    title: &'static str,
    action: &'static str,
    save: &'static str,
    refusal: Option<String>,
    #[prop(default = ().into_any())] aside: AnyView,
    children: Children,
) -> impl IntoView {
    let is_locked = refusal.is_some();
    view! {
        <Card id title aside>
            <Form action class="form p-4">
                <fieldset class="form min-w-0" disabled=is_locked>
                    {children()}
                </fieldset>
                <div>
                    <Button label=save refusal />
                </div>
            </Form>
        </Card>
    }
}
