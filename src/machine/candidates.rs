//! Which transitions each state tries, and in what order.

use std::cmp::Reverse;

use super::chart::{Chart, ROOT};
use super::plan::{Edge, Odds};

/// A wildcard is tried by each top-level state. If they would all try it last, the root tries it
/// first instead, which comes to the same and lists it only once.
pub(super) fn by_state(chart: &Chart, edges: &[Edge]) -> Vec<Vec<u32>> {
    let top_level = &chart.state(ROOT).children[..];
    let any_defers = top_level.iter().any(|&state| !chart.state(state).deferred.is_empty());
    let is_top_level = |state| state != ROOT && chart.state(state).parent == ROOT;
    let lowest = edges.iter().filter(|it| is_top_level(it.source)).map(|it| it.rank.0).min();
    let comes_last = |priority| !any_defers && lowest.is_none_or(|lowest| priority <= lowest);

    let mut candidates = vec![Vec::new(); chart.order.len()];
    for (index, edge) in (0..).zip(edges) {
        let (priority, from_any) = edge.rank;
        let holders = if from_any && !comes_last(priority) { top_level } else { &[edge.source] };
        holders.iter().for_each(|&state| candidates[state as usize].push(index));
    }
    for (state, candidates) in (0..).zip(&mut candidates) {
        candidates.sort_by_key(|&it: &u32| {
            let Edge { rank: (priority, from_any), odds, .. } = &edges[it as usize];
            let group = [matches!(odds, Odds::Probability(_)), matches!(odds, Odds::Weight(_))];
            (state == ROOT && !from_any, Reverse(*priority), *from_any, group)
        });
    }
    candidates
}
