//! Turns the page into a newer rendering of itself, keeping every node that it can: focus, typed input, scroll and
//! open dialogs all live in nodes. Siblings pair up by `id`, and without one by position.

use wasm_bindgen::JsCast;
use web_sys::{Element, Node};

use super::dom::set_attribute;

/// State that the server does not know.
const BROWSER_ATTRIBUTES: [&str; 4] = ["open", "aria-busy", "aria-invalid", "data-live"];
/// An open dialog's form stands still, so that people confirm what they have read. An island runs `#passkey`.
const BROWSER_ELEMENTS: &str = "dialog[open] form, .problem, #passkey";

pub fn morph(old: &Node, new: &Node) {
    if old.is_equal_node(Some(new)) {
        return;
    }
    match (old.dyn_ref::<Element>(), new.dyn_ref::<Element>()) {
        (Some(old), _) if old.matches(BROWSER_ELEMENTS) == Ok(true) => {}
        (Some(old), Some(new)) => {
            morph_attributes(old, new);
            morph_children(old, new);
        }
        _ => old.set_node_value(new.node_value().as_deref()),
    }
}

pub fn morph_attributes(old: &Element, new: &Element) {
    let names = old.get_attribute_names().concat(&new.get_attribute_names());
    for name in names.iter().filter_map(|name| name.as_string()) {
        let value = new.get_attribute(&name);
        if !BROWSER_ATTRIBUTES.contains(&name.as_str()) && old.get_attribute(&name) != value {
            set_attribute(old, &name, value.as_deref());
        }
    }
}

fn morph_children(parent: &Node, new_parent: &Node) {
    let mut unpaired = children(parent);
    let mut pair = |new: Child| {
        let position = unpaired.iter().position(|old| old.identity == new.identity);
        (position.map(|position| unpaired.remove(position).node), new.node)
    };
    let pairs: Vec<_> = children(new_parent).into_iter().map(&mut pair).collect();
    // Removing first leaves the rest in place. A node that is moved loses its focus.
    for old in unpaired {
        _ = parent.remove_child(&old.node);
    }
    let mut cursor = parent.first_child();
    for (old, new) in pairs {
        if let Some(old) = &old {
            morph(old, &new);
        }
        let node = old.unwrap_or(new);
        if cursor.as_ref() == Some(&node) {
            cursor = node.next_sibling();
        } else {
            _ = parent.insert_before(&node, cursor.as_ref());
        }
    }
}

struct Child {
    node: Node,
    /// Its tag and `id`.
    identity: (String, Option<String>),
}

fn children(parent: &Node) -> Vec<Child> {
    let nodes = std::iter::successors(parent.first_child(), Node::next_sibling);
    let id = |node: &Node| node.dyn_ref::<Element>()?.get_attribute("id");
    nodes.map(|node| Child { identity: (node.node_name(), id(&node)), node }).collect()
}
