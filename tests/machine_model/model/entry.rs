//! SCXML's `computeExitSet` and `computeEntrySet`, and the history values between them.

use std::collections::{BTreeMap, BTreeSet};

use super::Run;
use super::select::Move;
use crate::case::{Chart, Id, Kind};
use crate::script::Test;

pub struct EntrySet<'a> {
    chart: &'a Chart,
    history: &'a BTreeMap<Id, Vec<Id>>,
    pub states: BTreeSet<Id>,
    /// Each state or history whose default is used, after the state that it leads into.
    pub defaults: Vec<(Id, Id)>,
}

impl<'a> EntrySet<'a> {
    pub fn new(chart: &'a Chart, history: &'a BTreeMap<Id, Vec<Id>>, moves: &[Move<'_>]) -> Self {
        let mut set = Self { chart, history, states: BTreeSet::new(), defaults: Vec::new() };
        moves.iter().for_each(|it| set.add_targets(&it.targets, it.domain));
        set
    }

    fn add_targets(&mut self, targets: &[Id], domain: Option<Id>) {
        let chart = self.chart;
        targets.iter().for_each(|&target| self.add_descendants(target));
        for &target in targets {
            for ancestor in chart.ancestors(target).take_while(|&it| Some(it) != domain) {
                self.states.insert(ancestor);
                self.add_missing_regions(ancestor);
            }
        }
    }

    fn add_descendants(&mut self, state: Id) {
        let (states, history) = (&self.chart.states, self.history);
        let (Kind::History { .. }, Some(parent)) = (states[state].kind, states[state].parent)
        else {
            self.states.insert(state);
            return self.add_initial(state);
        };
        if let Some(value) = history.get(&state) {
            return self.add_targets(value, Some(parent));
        }
        self.defaults.push((parent, state));
        if states[state].initial.is_empty() && !states[parent].initial.contains(&state) {
            self.add_initial(parent);
        }
        self.add_targets(&states[state].initial, Some(parent));
        self.add_missing_regions(parent);
    }

    fn add_initial(&mut self, state: Id) {
        self.defaults.push((state, state));
        self.add_targets(&self.chart.states[state].initial, Some(state));
        self.add_missing_regions(state);
    }

    fn add_missing_regions(&mut self, state: Id) {
        let chart = self.chart;
        if chart.states[state].kind == Kind::Parallel {
            for &region in &chart.states[state].children {
                let next = self.states.range(region..).next();
                if !next.is_some_and(|&it| it == region || chart.is_below(it, region)) {
                    self.add_descendants(region);
                }
            }
        }
    }
}

impl<'c> Run<'_, 'c> {
    pub fn exit_set(&self, of: &Move<'_>) -> BTreeSet<Id> {
        match of.domain {
            Some(domain) if !of.targets.is_empty() => self.active_below(domain).collect(),
            _ => BTreeSet::new(),
        }
    }

    fn active_below(&self, state: Id) -> impl Iterator<Item = Id> {
        let later = self.configuration.range(state + 1..).copied();
        later.take_while(move |&it| self.chart.is_below(it, state))
    }

    /// The history values once `exits` are left. A state that a halt finds half entered or half
    /// left keeps those that it had.
    pub fn history_after(&self, exits: &BTreeSet<Id>) -> BTreeMap<Id, Vec<Id>> {
        let (states, mut values) = (&self.chart.states, self.history.clone());
        for &state in exits {
            for &history in states[state].histories.iter().filter(|_| self.is_whole(state)) {
                let is_kept = |&it: &Id| match states[history].kind {
                    Kind::History { deep: true, .. } => states[it].children.is_empty(),
                    _ => states[it].parent == Some(state),
                };
                values.insert(history, self.active_below(state).filter(is_kept).collect());
            }
        }
        values
    }

    fn is_whole(&self, state: Id) -> bool {
        let (kind, children) = (self.chart.states[state].kind, &self.chart.states[state].children);
        self.is_active(state)
            && match kind {
                Kind::Parallel => children.iter().all(|&it| self.is_whole(it)),
                _ => children.is_empty() || children.iter().any(|&it| self.is_whole(it)),
            }
    }

    /// The guards of the states that a move would enter, in the order of entry.
    pub fn guards_on_the_way(&self, of: &Move<'_>) -> Vec<(Id, &'c Test)> {
        let (chart, history) = (self.chart, self.history_after(&self.exit_set(of)));
        let entries = EntrySet::new(chart, &history, std::slice::from_ref(of)).states;
        let guards = |state: Id| chart.states[state].guards.iter().map(move |it| (state, it));
        entries.into_iter().flat_map(guards).collect()
    }

    pub fn is_in_final_state(&self, state: Id) -> bool {
        let (states, mut children) = (&self.chart.states, self.chart.states[state].children.iter());
        match states[state].kind {
            Kind::Parallel => children.all(|&it| self.is_in_final_state(it)),
            _ => children.any(|&it| states[it].kind == Kind::Final && self.is_active(it)),
        }
    }
}
