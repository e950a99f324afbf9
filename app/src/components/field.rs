//! Form controls, with their labels and the place for a refusal.

use leptos::prelude::*;

use super::Problem;

/// One labelled control. `path` is the field as a `FieldError` names it.
#[component]
pub fn Field(
    label: &'static str,
    #[prop(optional, into)] path: Option<String>,
    #[prop(optional)] hint: Option<&'static str>,
    children: Children,
) -> impl IntoView {
    let problem = path.is_some().then(|| view! { <Problem /> });
    view! {
        <div class="field" data-field=path>
            <label class="field">
                <span class="label">{label}</span>
                {children()}
            </label>
            {hint.map(|hint| view! { <p class="hint">{hint}</p> })}
            {problem}
        </div>
    }
}

/// Several controls under one label.
#[component]
pub fn FieldGroup(label: &'static str, path: &'static str, children: Children) -> impl IntoView {
    view! {
        <fieldset class="field" data-field=path>
            <legend class="sr-only">{label}</legend>
            {children()}
            <Problem />
        </fieldset>
    }
}

#[component]
pub fn Input(
    #[prop(into)] name: String,
    #[prop(optional, into)] value: String,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional)] placeholder: Option<&'static str>,
    /// The ID of a `<datalist>`.
    #[prop(optional)]
    suggestions: Option<&'static str>,
) -> impl IntoView {
    view! { <input type=kind name=name value=value placeholder=placeholder list=suggestions autocomplete="off" /> }
}

#[component]
pub fn TextArea(
    #[prop(into)] name: String,
    #[prop(optional, into)] value: String,
    #[prop(optional)] placeholder: Option<&'static str>,
) -> impl IntoView {
    // Leptos does not escape a textarea's children. HTML drops the first line break, so one is added.
    let content = format!("\n{}", html_escape::encode_text(&value));
    view! { <textarea name=name rows="2" placeholder=placeholder inner_html=content></textarea> }
}

/// Options as pairs of value and label.
pub type Options = Vec<(String, String)>;

pub fn options<T: ToString, L: ToString>(values: &[T], label: impl Fn(&T) -> L) -> Options {
    values.iter().map(|value| (value.to_string(), label(value).to_string())).collect()
}

/// Puts the empty choice first, and the current value next if it is not on offer.
pub fn with_current(empty: &str, options: Options, current: &str) -> Options {
    let is_offered = current.is_empty() || options.iter().any(|(own, _)| own == current);
    let current = (!is_offered).then(|| (current.to_owned(), current.to_owned()));
    [(String::new(), empty.to_owned())].into_iter().chain(current).chain(options).collect()
}

#[component]
pub fn Select(
    #[prop(into)] name: String,
    options: Options,
    #[prop(optional, into)] value: String,
    /// For one that is not inside a [`Field`].
    #[prop(optional)]
    label: Option<&'static str>,
) -> impl IntoView {
    let option = |(own, label): (String, String)| {
        let selected = own == value;
        view! {
            <option value=own selected=selected>
                {label}
            </option>
        }
    };
    view! {
        <select name=name aria-label=label>
            {options.into_iter().map(option).collect_view()}
        </select>
    }
}

/// A checkbox, or with `radio` one of several alternatives.
#[component]
pub fn Choice(
    name: &'static str,
    #[prop(into)] value: String,
    checked: bool,
    #[prop(into)] label: String,
    #[prop(optional, into)] detail: String,
    #[prop(optional)] radio: bool,
    #[prop(optional)] disabled: bool,
) -> impl IntoView {
    view! {
        <label id=format!("{name}={value}") class="choice">
            <input
                type=if radio { "radio" } else { "checkbox" }
                name=name
                value=value.clone()
                checked=checked
                disabled=disabled
            />
            <span>
                <span class="font-medium">{label}</span>
                {(!detail.is_empty())
                    .then(|| {
                        view! {
                            " "
                            <span class="hint">{detail}</span>
                        }
                    })}
            </span>
        </label>
    }
}
