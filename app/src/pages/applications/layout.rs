//! Chooses which members the graph shows, and where. Traffic runs from left to right.

use std::collections::HashMap;

use holdfast_model::discovery::{Graph, Kind};

const ROWS: usize = 10;
const ENTRANCES: usize = 0;
const FRONTS: usize = 1;
const WORKLOADS: usize = 2;
const SUPPLIES: usize = 3;

#[derive(Debug, Default)]
pub struct Lane {
    /// Indexes into the graph's nodes, from the top.
    pub shown: Vec<usize>,
    pub left_out: usize,
}

fn lane_of(kind: Kind) -> usize {
    match kind {
        _ if kind.is_workload() => WORKLOADS,
        Kind::Ingress | Kind::HTTPRoute => ENTRANCES,
        Kind::ConfigMap | Kind::Secret | Kind::PersistentVolumeClaim | Kind::ServiceAccount => SUPPLIES,
        _ => FRONTS,
    }
}

/// The lanes that hold anything. With a `focus`, only what leads to it or from it is placed.
pub fn arrange(graph: &Graph, focus: Option<usize>) -> Vec<Lane> {
    let related = focus.map(|focus| related_to(graph, focus));
    let mut lanes: [Lane; 4] = Default::default();
    for (index, node) in graph.nodes.iter().enumerate() {
        if related.as_ref().is_none_or(|related| related[index]) {
            lanes[lane_of(node.object.kind)].shown.push(index);
        }
    }
    // The sickest workloads come first. The rest follow their neighbours, which keeps edges short.
    let mut rows: HashMap<usize, usize> = HashMap::new();
    for lane in [WORKLOADS, FRONTS, ENTRANCES, SUPPLIES] {
        let pull = mean_neighbour_rows(graph, &rows);
        let Lane { shown, left_out } = &mut lanes[lane];
        let health = |index: usize| graph.nodes[index].health.as_ref().map(|health| health.status);
        shown.sort_by_key(|&index| (health(index), pull.get(&index).copied().unwrap_or(usize::MAX)));
        *left_out = shown.len().saturating_sub(ROWS);
        shown.truncate(ROWS);
        rows.extend(shown.iter().enumerate().map(|(row, &index)| (index, row)));
    }
    lanes.into_iter().filter(|lane| !lane.shown.is_empty()).collect()
}

/// In hundredths of a row, for each node that has a neighbour in `rows`.
fn mean_neighbour_rows(graph: &Graph, rows: &HashMap<usize, usize>) -> HashMap<usize, usize> {
    let mut sums: HashMap<usize, (usize, usize)> = HashMap::new();
    for (node, neighbour) in graph.edges.iter().flat_map(|&(from, to)| [(from, to), (to, from)]) {
        if let Some(row) = rows.get(&neighbour) {
            let (sum, count) = sums.entry(node).or_default();
            (*sum, *count) = (*sum + row, *count + 1);
        }
    }
    sums.into_iter().map(|(node, (sum, count))| (node, 100 * sum / count)).collect()
}

fn related_to(graph: &Graph, focus: usize) -> Vec<bool> {
    let mut upstream: Vec<bool> = (0..graph.nodes.len()).map(|index| index == focus).collect();
    let mut downstream = upstream.clone();
    // No path has more steps than there are gaps between lanes.
    for _ in ENTRANCES..SUPPLIES {
        for &(from, to) in &graph.edges {
            upstream[from] |= upstream[to];
            downstream[to] |= downstream[from];
        }
    }
    upstream.into_iter().zip(downstream).map(|(up, down)| up || down).collect()
}

#[cfg(test)]
mod tests {
    use holdfast_model::{
        discovery::{Node, ObjectRef},
        resources::{Health, HealthStatus},
    };

    use super::*;

    /// Each of 1,000 Deployments has a Service, and the last one is down.
    fn large_graph() -> Graph {
        let node = |index: usize| {
            let kind = if index < 1000 { Kind::Deployment } else { Kind::Service };
            let status = if index == 999 { HealthStatus::Down } else { HealthStatus::Healthy };
            let health = kind.is_workload().then(|| Health { status, ..Health::default() });
            let object = ObjectRef::new(kind, "shop", index.to_string());
            Node { object, shared_with: Vec::new(), health, images: Vec::new(), pods: Vec::new() }
        };
        Graph { nodes: (0..2000).map(node).collect(), edges: (0..1000).map(|index| (1000 + index, index)).collect() }
    }

    #[test]
    fn a_large_application_shows_its_sick_workload_with_its_service() {
        let lanes = arrange(&large_graph(), None);
        let tops: Vec<_> = lanes.iter().map(|lane| (lane.shown[0], lane.shown.len(), lane.left_out)).collect();
        assert_eq!(tops, [(1999, ROWS, 990), (999, ROWS, 990)]);
    }

    #[test]
    fn any_member_can_be_brought_into_view() {
        let shown: Vec<_> = arrange(&large_graph(), Some(1500)).into_iter().map(|lane| lane.shown).collect();
        assert_eq!(shown, [[1500], [500]]);
    }
}
