//! From declared states to a chart: resolves names, orders states and checks the structure.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use slotmap::SecondaryMap;
use smol_str::SmolStr;

use super::chart::{
    Chart, HistoryType, MachineProgram, ROOT, Shape, State, StateId, Transition, Trigger, Verdict,
};
use crate::blackboard::Vocabulary;
use crate::error::{Error, ErrorKind, Result};
use crate::tree::{TreeProgram, check_total_depth};

/// The most states in a machine.
pub const MAX_STATES: usize = 65_000;
/// The most levels of states in a machine.
pub const MAX_STATE_DEPTH: usize = 64;

pub(super) fn structure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Structure, message)
}

fn limit(message: String) -> Error {
    Error::new(ErrorKind::Limit, message)
}

pub(super) fn compile(mut chart: Chart) -> Result<MachineProgram> {
    // The root is not one of them.
    if chart.order.len() - 1 > MAX_STATES {
        return Err(limit(format!("a machine has at most {MAX_STATES} states")));
    }
    if chart.event_names().collect::<BTreeSet<_>>().len() > Vocabulary::MAX_NAMES {
        return Err(limit(format!("a machine names at most {} events", Vocabulary::MAX_NAMES)));
    }
    add_history_states(&mut chart);
    arrange(&mut chart)?;
    let names: Names<u32> =
        Names(chart.states().map(|it| it.name.clone()).zip(0..).skip(1).collect());
    for index in 0..chart.order.len() as u32 {
        let targets = initial_targets(&chart, &names, index)
            .map_err(|error| error.at(chart.state(index).place()))?;
        chart.arena[chart.order[index as usize]].initial_targets = targets;
    }
    for index in 0..chart.transitions.len() {
        let transition = &chart.transitions[index];
        let resolved = resolve(&chart, &names, transition)
            .map_err(|error| error.at(transition.place(&chart)))?;
        let transition = &mut chart.transitions[index];
        (transition.source, transition.targets, transition.domain) = resolved;
    }
    Ok(MachineProgram(Arc::new(chart)))
}

impl Chart {
    /// Every name that a transition takes or a state defers.
    pub(super) fn event_names(&self) -> impl Iterator<Item = &str> {
        let taken = self.transitions.iter().flat_map(|it| match &it.trigger {
            Trigger::Events(names) => &names[..],
            _ => &[],
        });
        taken.chain(self.states().flat_map(|state| &state.deferred)).map(SmolStr::as_str)
    }
}

struct Names<T>(HashMap<SmolStr, T>);

impl<T: Copy> Names<T> {
    fn find(&self, name: &str) -> Result<T> {
        self.0.get(name).copied().ok_or_else(|| {
            Error::new(ErrorKind::UnknownName, format!("no state named `{name}`"))
                .fix(format!("declare it with `state(\"{name}\")`"))
                .suggest(name, self.0.keys().map(SmolStr::as_str))
        })
    }

    fn find_all(&self, names: &[SmolStr]) -> Result<Vec<T>> {
        names.iter().map(|name| self.find(name)).collect()
    }
}

/// A state with history starts at a history state of its own, which leads to its initial child.
fn add_history_states(chart: &mut Chart) {
    for key in chart.order.clone() {
        let state = &mut chart.arena[key];
        if state.history != HistoryType::None {
            let name: SmolStr = format!("{} (history)", state.name).into();
            let history = State {
                shape: Shape::History { deep: state.history == HistoryType::Deep },
                parent_name: Some(state.name.clone()),
                initial: std::mem::replace(&mut state.initial, vec![name.clone()]),
                line: state.line,
                name,
                ..State::default()
            };
            chart.order.push(chart.arena.insert(history));
        }
    }
}

/// Puts parents before their children, and links them.
fn arrange(chart: &mut Chart) -> Result<()> {
    let mut names = Names(HashMap::new());
    for &key in &chart.order[1..] {
        let state = &chart.arena[key];
        if names.0.insert(state.name.clone(), key).is_some() {
            return Err(structure(format!("the state `{}` is declared twice", state.name))
                .at(state.place())
                .fix("give each state its own name, also under different parents"));
        }
    }
    let declared = std::mem::take(&mut chart.order);
    let mut children: SecondaryMap<StateId, Vec<StateId>> =
        declared.iter().map(|&key| (key, Vec::new())).collect();
    for &key in &declared[1..] {
        let state = &chart.arena[key];
        let parent = state.parent_name.as_ref().map_or(Ok(declared[0]), |name| names.find(name));
        children[parent.map_err(|error| error.at(state.place()))?].push(key);
    }
    place_below(chart, &children, (declared[0], ROOT), 0)?;
    match declared.iter().map(|&key| &chart.arena[key]).find(|state| state.end == 0) {
        Some(lost) => Err(structure("its parents lead round in a circle").at(lost.place())),
        None => Ok(()),
    }
}

fn place_below(
    chart: &mut Chart,
    children: &SecondaryMap<StateId, Vec<StateId>>,
    (key, parent): (StateId, u32),
    depth: usize,
) -> Result<()> {
    if depth > MAX_STATE_DEPTH {
        return Err(limit(format!("states nest at most {MAX_STATE_DEPTH} deep"))
            .at(chart.arena[key].place()));
    }
    let levels = depth + chart.arena[key].tree.as_ref().map_or(0, TreeProgram::levels);
    check_total_depth(levels).map_err(|error| error.at(chart.arena[key].place()))?;
    chart.levels = chart.levels.max(levels);
    let index = chart.order.len() as u32;
    chart.order.push(key);
    for &child in &children[key] {
        let (next, is_history) =
            (chart.order.len() as u32, matches!(chart.arena[child].shape, Shape::History { .. }));
        let state = &mut chart.arena[key];
        if is_history { &mut state.histories } else { &mut state.children }.push(next);
        place_below(chart, children, (child, index), depth + 1)?;
    }
    (chart.arena[key].parent, chart.arena[key].end) = (parent, chart.order.len() as u32);
    Ok(())
}

fn check_shape(chart: &Chart, state: &State) -> Result<()> {
    let parent = chart.state(state.parent);
    let hooks = [&state.on_enter, &state.on_update, &state.on_exit, &state.guards];
    let acts =
        hooks.iter().any(|it| !it.is_empty()) || state.tree.is_some() || !state.deferred.is_empty();
    let problem = match state.shape {
        Shape::Final | Shape::History { .. }
            if state.children.len() + state.histories.len() > 0 =>
        {
            "a final or history state cannot have children"
        }
        Shape::Final if parent.shape == Shape::Parallel => "a final state cannot be a region",
        Shape::History { .. } if parent.children.is_empty() || state.parent == ROOT => {
            "history needs a parent state with children"
        }
        Shape::History { .. } if acts => "a history state is never active, so it can do nothing",
        Shape::History { .. } => return Ok(()),
        _ if !state.on_initial.is_empty() && state.initial.is_empty() => {
            "`on_initial` never runs, since it names no initial state"
        }
        _ => return Ok(()),
    };
    Err(structure(problem))
}

fn initial_targets(chart: &Chart, names: &Names<u32>, index: u32) -> Result<Vec<u32>> {
    let state = chart.state(index);
    check_shape(chart, state)?;
    let targets = names.find_all(&state.initial)?;
    let is_history = matches!(state.shape, Shape::History { .. });
    let holder = if is_history { state.parent } else { index };
    let first_child = chart.state(holder).children.first().map(|&it| &chart.state(it).name);
    if targets.is_empty() {
        // An empty history falls back on its parent's own start, unless that leads back to it.
        let starts_here = chart.state(holder).initial.contains(&state.name);
        let needed = chart.state(holder).shape == Shape::Plain && (!is_history || starts_here);
        return match (first_child, index) {
            (None, ROOT) => Err(structure("the machine has no states")),
            (Some(first), ROOT) => Err(structure("the machine has no initial state")
                .fix(format!("name one, as in `initial(\"{first}\")`"))),
            (Some(first), _) if needed => Err(structure("it has children but no initial one")
                .at(chart.state(holder).place())
                .fix(format!("name one, as in `initial_child(\"{first}\")`"))),
            _ if starts_here => Ok(chart.state(holder).children.clone()),
            _ => Ok(targets),
        };
    }
    for &target in &targets {
        let name = &chart.state(target).name;
        if !chart.is_below(target, holder) {
            return Err(structure(format!("the initial state `{name}` is not inside it"))
                .fix(format!("give `{name}` this state as its parent")));
        }
        if is_history && chart.state(holder).histories.contains(&target) {
            return Err(structure(format!("a history state cannot lead to its sibling `{name}`")));
        }
    }
    check_together(chart, &targets)?;
    Ok(targets)
}

/// Several targets must be able to be active at once: each pair in different regions.
fn check_together(chart: &Chart, targets: &[u32]) -> Result<()> {
    // A history state stands for all of its parent.
    let extent = |target: u32| match chart.state(target) {
        history @ State { shape: Shape::History { .. }, .. } => history.parent,
        _ => target,
    };
    let mut sorted = targets.to_vec();
    sorted.sort_by_key(|&target| extent(target));
    for pair in sorted.windows(2) {
        let (a, b) = (extent(pair[0]), extent(pair[1]));
        let common = chart.ancestors(a).find(|&it| chart.is_below(b, it)).unwrap_or(ROOT);
        if a == b || chart.is_below(b, a) || chart.state(common).shape != Shape::Parallel {
            let (a, b) = (&chart.state(pair[0]).name, &chart.state(pair[1]).name);
            return Err(structure(format!("`{a}` and `{b}` cannot be targets together"))
                .fix("name states in different regions of a parallel state"));
        }
    }
    Ok(())
}

/// The transition's source, targets and domain.
fn resolve(
    chart: &Chart,
    names: &Names<u32>,
    transition: &Transition,
) -> Result<(u32, Vec<u32>, u32)> {
    let declared_in = &chart.arena[transition.source_key];
    let source = match transition.from_any || declared_in.name.is_empty() {
        true => ROOT,
        false => names.find(&declared_in.name)?,
    };
    check_transition(chart.state(source), transition)?;
    let targets = names.find_all(&transition.target_names)?;
    if transition.verdict != Verdict::Take {
        return Ok((source, Vec::new(), ROOT));
    }
    check_together(chart, &targets)?;
    let holds_all = |&state: &u32| {
        chart.state(state).shape == Shape::Plain
            && targets.iter().all(|&it| chart.is_below(it, state))
    };
    let own = Some(source).filter(|_| transition.local);
    let domain = own.into_iter().chain(chart.ancestors(source)).find(holds_all).unwrap_or(ROOT);
    Ok((source, targets, domain))
}

fn check_transition(source: &State, transition: &Transition) -> Result<()> {
    let problem = match transition.trigger {
        _ if matches!(source.shape, Shape::History { .. }) => "a history state has no transitions",
        _ if transition.verdict != Verdict::Take && !transition.actions.is_empty() => {
            "a transition that changes nothing cannot have an action"
        }
        Trigger::TreeResult(_) if source.tree.is_none() => "this state runs no tree",
        _ => return Ok(()),
    };
    Err(structure(problem))
}
