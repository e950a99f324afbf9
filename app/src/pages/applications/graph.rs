//! The resource graph, as SVG. Each node links to the graph of its own connections.

use std::collections::HashMap;

use holdfast_model::discovery::{Graph, Node, ObjectRef};
use leptos::prelude::*;

use super::{
    layout::{Lane, arrange},
    parts::{kind_glyph, readiness},
};
use crate::{
    components::*,
    text::{number, shortened},
    web::Location,
};

const NODE_WIDTH: usize = 216;
const NODE_HEIGHT: usize = 46;
const LANE_STEP: usize = NODE_WIDTH + 56;
const ROW_STEP: usize = NODE_HEIGHT + 12;
const MARGIN: usize = 20;
const NAME_LENGTH: usize = 23;

#[derive(Clone, Copy)]
struct Point {
    x: usize,
    y: usize,
}

pub fn focus_link(location: &Location, object: &ObjectRef) -> String {
    location.clone().with("focus", object.key()).href() + "#graph"
}

pub fn card(graph: &Graph, location: &Location) -> AnyView {
    let wanted = Some(location.get("focus")).filter(|key| !key.is_empty());
    let focus = wanted.and_then(|key| graph.nodes.iter().position(|node| node.object.key() == key));
    let aside = match focus {
        Some(_) => see_all("Show everything", location.clone().with("focus", "").href()),
        None => view! { <p class="hint">"Choose a resource to follow its connections"</p> }.into_any(),
    };
    let drawing = draw(graph, &arrange(graph, focus), focus, location);
    view! {
        <Card id="graph" title="Resource graph" aside>
            <div class="graph">{drawing}</div>
        </Card>
    }
    .into_any()
}

fn draw(graph: &Graph, lanes: &[Lane], focus: Option<usize>, location: &Location) -> AnyView {
    let rows_of = |lane: &Lane| lane.shown.len() + usize::from(lane.left_out > 0);
    let rows = lanes.iter().map(rows_of).max().unwrap_or(1);
    let (mut places, mut boxes) = (HashMap::new(), Vec::new());
    for (column, lane) in lanes.iter().enumerate() {
        let top = MARGIN + (rows - rows_of(lane)) * ROW_STEP / 2;
        let place = |row| Point { x: MARGIN + column * LANE_STEP, y: top + row * ROW_STEP };
        for (row, &index) in lane.shown.iter().enumerate() {
            places.insert(index, place(row));
            boxes.push(member(&graph.nodes[index], place(row), focus == Some(index), location));
        }
        boxes.extend((lane.left_out > 0).then(|| remainder(lane.left_out, place(lane.shown.len()))));
    }
    let edges: String =
        graph.edges.iter().filter_map(|(from, to)| Some(curve(*places.get(from)?, *places.get(to)?))).collect();
    let width = 2 * MARGIN + lanes.len().saturating_sub(1) * LANE_STEP + NODE_WIDTH;
    let height = 2 * MARGIN + (rows - 1) * ROW_STEP + NODE_HEIGHT;
    view! {
        <svg
            width=width
            height=height
            viewBox=format!("0 0 {width} {height}")
            role="group"
            aria-label="Members and their connections"
        >
            <path class="edges" d=edges />
            {boxes}
        </svg>
    }
    .into_any()
}

fn curve(from: Point, to: Point) -> String {
    let (left, right) = if from.x <= to.x { (from, to) } else { (to, from) };
    let (x1, y1, x2, y2) = (left.x + NODE_WIDTH, left.y + NODE_HEIGHT / 2, right.x, right.y + NODE_HEIGHT / 2);
    let middle = x1.midpoint(x2);
    format!("M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}m-5-3 5 3-5 3")
}

fn member(node: &Node, Point { x, y }: Point, is_focus: bool, location: &Location) -> AnyView {
    let Node { object, health, shared_with, .. } = node;
    let look = health.as_ref().map(|health| health.status.look());
    let note = match health {
        Some(health) if health.desired_replicas > 0 => format!(" · {}", readiness(health)),
        _ if !shared_with.is_empty() => " · shared".to_owned(),
        _ => String::new(),
    };
    let description = look.map_or(object.to_string(), |look| format!("{object}: {}", look.label));
    let tone = look.map_or(Tone::Neutral, |look| look.tone);
    view! {
        <a href=focus_link(location, object) class=tone.class() aria-current=is_focus.then_some("true")>
            <title>{description}</title>
            <g transform=format!("translate({x} {y})")>
                <rect
                    width=NODE_WIDTH
                    height=NODE_HEIGHT
                    rx="8"
                    stroke-dasharray=(!shared_with.is_empty()).then_some("4 3")
                />
                <path class="glyph" transform="translate(12 15)" d=kind_glyph(object.kind).path() />
                <text x="38" y="20" class="name">
                    {shortened(&object.name, NAME_LENGTH - 3 * usize::from(look.is_some()))}
                </text>
                <text x="38" y="35">
                    {format!("{}{note}", object.kind)}
                </text>
                {look
                    .map(|look| {
                        view! {
                            <path
                                class="glyph toned"
                                transform=format!("translate({} 15)", NODE_WIDTH - 27)
                                d=look.glyph.path()
                            />
                        }
                    })}
            </g>
        </a>
    }
    .into_any()
}

fn remainder(count: usize, Point { x, y }: Point) -> AnyView {
    view! {
        <a href="#resources">
            <text x=x + NODE_WIDTH / 2 y=y + NODE_HEIGHT / 2 text-anchor="middle">
                {format!("and {} more, listed below", number(count))}
            </text>
        </a>
    }
    .into_any()
}
