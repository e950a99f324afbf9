//! Puts a refusal by its field, or failing that by the form's buttons.

use web_sys::Element;

use super::dom::{closest, find_in, focus, set_attribute};
use crate::protocol::Refusal;

pub fn show(form: &Element, refusal: &Refusal) {
    let at_fault = |field: &Element| field.get_attribute("data-field") == refusal.field;
    let field = find_in(form, "[data-field]").into_iter().find(at_fault);
    // A scope's own slot comes after those of the fields inside it.
    if let Some(slot) = find_in(field.as_ref().unwrap_or(form), ".problem").last() {
        slot.set_text_content(Some(&refusal.message));
    }
    let Some(field) = field else { return };
    if let Some(folded) = closest(&field, "details") {
        set_attribute(&folded, "open", Some(""));
    }
    if let Some(control) = find_in(&field, "input, textarea, select").first() {
        set_attribute(control, "aria-invalid", Some("true"));
        focus(control);
    }
}

pub fn clear(scope: &Element) {
    find_in(scope, ".problem").iter().for_each(|slot| slot.set_text_content(None));
    find_in(scope, "[aria-invalid]").iter().for_each(|control| set_attribute(control, "aria-invalid", None));
}
