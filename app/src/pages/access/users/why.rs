//! "Why can this person do that?"

use axum::{extract::Path, response::Response};
use holdfast_model::{
    access::{Effect, Reason, RoleStanding, UserState, Verdict},
    paging::mentions,
    resources::Area,
};
use leptos::prelude::*;
use strum::VariantArray;

use crate::{components::*, pages::access::parts::*, shell::Screen, text::capitalized, web::Visit};

pub fn button(user_id: &str, label: &'static str) -> AnyView {
    view! { <Button label press=Press::Visit(user_path(user_id) + "/why") /> }.into_any()
}

pub async fn page(visit: Visit, Path(id): Path<String>) -> Response {
    show(&visit, || {
        let mut verdicts = visit.holdfast.explain_rights(&visit.caller, &id)?;
        let (user, search, area) =
            (visit.holdfast.user(&visit.caller, &id)?, visit.location.get("q").trim(), visit.location.get("area"));
        verdicts.retain(|Verdict { action, .. }| {
            (area.is_empty() || area == action.area().to_string())
                && (mentions(action.phrase(), search) || mentions(&action.to_string(), search))
        });
        let content = match verdicts.is_empty() {
            true => no_match(),
            false => view! {
                <Table label="Rights" columns=vec![Column::new("Action"), Column::wide("Because"), Column::new("May")]>
                    {verdicts.into_iter().map(row).collect_view()}
                </Table>
            }
            .into_any(),
        };
        let suspended = (user.state == UserState::Suspended).then(|| {
            view! {
                <Banner id="suspended" tone=Tone::Warn title="Suspended">
                    "Until they are reinstated, no role counts."
                </Banner>
            }
        });
        let title = format!("What {} may do", user.username);
        let summary = "Roles add up. A deny rule beats them all.".into_any();
        let body = view! {
            <PageHeader title=title.clone() parent=("Users", "/access") summary />
            {suspended}
            <Filters>
                <SearchBox label="Search actions" />
                <FilterSelect
                    name="area"
                    label="Area"
                    any="Any area"
                    options=options(Area::VARIANTS, |area| capitalized(area))
                />
            </Filters>
            {list_card(content)}
        };
        Ok(Screen::new(title, body))
    })
}

fn row(Verdict { action, reach, reasons }: Verdict) -> impl IntoView {
    let look = match &reach {
        reach if reach.is_everywhere() => Look::new(Tone::Good, Glyph::Check, "Yes"),
        reach if reach.is_nowhere() => Look::new(Tone::Neutral, Glyph::Minus, "No"),
        _ => Look::new(Tone::Accent, Glyph::Check, "In part"),
    };
    let place = (!reach.is_everywhere() && !reach.is_nowhere()).then(|| capitalized(&reach));
    let because = || {
        let none = reasons.is_empty().then(|| format!("No role gives {} access to {}", action.level(), action.area()));
        (reasons.iter().map(reason).collect_view(), none.map(|text| view! { <p class="text-muted">{text}</p> }))
    };
    view! {
        <tr id=format!("action-{action}")>
            <td>
                <p class="font-medium">{capitalized(action.phrase())}</p>
                <p class="hint wide">{action.to_string()}</p>
                <div class="narrow text-xs">{because()}</div>
            </td>
            <td class="wide">{because()}</td>
            <td>
                <Badge look />
                <p class="hint">{place}</p>
            </td>
        </tr>
    }
}

fn reason(Reason { role, group, effect, reach, standing }: &Reason) -> AnyView {
    let is_in_force = *standing == RoleStanding::InForce;
    let verb = match (effect, is_in_force) {
        (Effect::Allows, true) => "allows",
        (Effect::Denies, true) => "denies",
        (Effect::Allows, false) => "would allow",
        (Effect::Denies, false) => "would deny",
    };
    let through = group.as_ref().map(|group| (", through ", links(std::slice::from_ref(group), group_path, 1), ","));
    let dormant = (!is_in_force).then(|| {
        view! {
            " "
            <Badge look=standing.look() />
        }
    });
    let role = links(std::slice::from_ref(role), role_path, 1);
    view! { <p>{role}{through}{format!(" {verb} it {reach}")}{dormant}</p> }.into_any()
}
