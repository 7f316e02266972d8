//! SCXML's `microstep`, as a list of chores so that it can wait for a future between two.

use std::collections::BTreeSet;

use stateup::TraceStep;

use super::entry::EntrySet;
use super::select::{Cue, Move};
use super::{Future, Run};
use crate::case::{Id, Kind, ROOT, Trigger, Verdict};
use crate::script::{Act, Form, Host, Test, Trouble, pending_polls};

#[derive(Clone, Copy)]
pub enum Chore<'c> {
    Act(Id, &'c Act),
    TickTree(Id),
    Poll,
    AskGuard(Id, &'c Test),
    Microstep,
    HaltTree(Id),
    Deactivate(Id),
    Protest(Id),
    Activate(Id),
    FinishEntry(Id),
    Release(Id),
}

impl<'c> Run<'_, 'c> {
    /// Says whether it took a transition, or has chosen one and waits.
    pub fn step(&mut self, cue: Cue) -> bool {
        self.begin(Some(cue));
        self.propose();
        self.work();
        !self.moves.is_empty()
    }

    pub fn step_to(&mut self, only: Move<'c>) -> bool {
        self.begin(None);
        if self.passes_guards(&only) {
            self.moves.push(only);
        }
        self.propose();
        self.work();
        !self.moves.is_empty()
    }

    fn begin(&mut self, cue: Option<Cue>) {
        self.agent.steps += 1;
        (self.cue, self.holder) = (cue, None);
        self.moves.clear();
        self.vetoed.clear();
    }

    fn propose(&mut self) {
        if let Some(cue) = self.cue {
            self.select(cue);
        }
        for proposed in self.moves.clone() {
            let guards = self.guards_on_the_way(&proposed).into_iter();
            let awaited = guards.filter(|(_, guard)| guard.form == Form::Async);
            self.agenda.extend(awaited.map(|(state, guard)| Chore::AskGuard(state, guard)));
        }
        self.agenda.push_back(Chore::Microstep);
    }

    pub fn plan(&mut self, state: Id, acts: &'c [Act]) {
        self.agenda.extend(acts.iter().map(|act| Chore::Act(state, act)));
    }

    fn microstep(&mut self) {
        let (chart, moves) = (self.chart, self.moves.clone());
        if let Some(holder) = self.holder {
            self.hold(holder);
        }
        self.changed |= moves.iter().any(|it| !it.targets.is_empty());
        let exits: BTreeSet<_> = moves.iter().flat_map(|it| self.exit_set(it)).collect();
        self.plan_exits(&exits);
        for (source, transition) in moves.iter().filter_map(|it| Some((it.source, it.transition?)))
        {
            self.plan(source, &transition.actions);
            if transition.verdict == Verdict::CannotHappen {
                self.agenda.push_back(Chore::Protest(source));
            }
        }
        let EntrySet { states, defaults, .. } = EntrySet::new(chart, &self.history, &moves);
        // A history's default can lead into a state that was never left.
        for &state in states.union(&defaults.iter().map(|it| it.0).collect()) {
            if states.contains(&state) {
                self.agenda.push_back(Chore::Activate(state));
                self.plan(state, &chart.states[state].on_enter);
                self.agenda.push_back(Chore::FinishEntry(state));
            }
            for &(_, owner) in defaults.iter().filter(|it| it.0 == state) {
                self.plan(owner, &chart.states[owner].on_initial);
            }
        }
        self.agenda.extend(exits.into_iter().map(Chore::Release));
    }

    fn plan_exits(&mut self, exits: &BTreeSet<Id>) {
        let chart = self.chart;
        self.history = self.history_after(exits);
        for &state in exits.iter().rev() {
            self.agenda.push_back(Chore::HaltTree(state));
            self.plan(state, &chart.states[state].on_exit);
            self.agenda.push_back(Chore::Deactivate(state));
        }
    }

    /// Drops the step under way, but ends the exit that it was in. Then exits all states.
    pub fn halt(&mut self) {
        self.halting = true;
        if self.is_paused() {
            self.drop_future();
            self.agenda.pop_front();
            let acts = self.agenda.iter().take_while(|it| matches!(it, Chore::Act(..))).count();
            let is_exit = matches!(self.agenda.get(acts), Some(Chore::Deactivate(_)));
            self.agenda.truncate(if is_exit { acts + 1 } else { 0 });
            self.work();
        }
        self.changed |= self.is_active(ROOT);
        self.plan_exits(&self.configuration.clone());
        let all = 0..self.chart.states.len();
        self.agenda.extend(all.map(Chore::Release));
        self.work();
        (self.halting, self.finished) = (false, false);
    }

    /// Does chores until there are none, or one must wait.
    pub fn work(&mut self) {
        while let Some(chore) = self.agenda.pop_front() {
            self.perform(chore);
            if self.is_paused() && self.halting {
                self.drop_future();
            } else if self.is_paused() {
                return self.agenda.push_front(chore);
            }
        }
    }

    fn perform(&mut self, chore: Chore<'c>) {
        match chore {
            Chore::Act(state, act) if act.form == Form::Async => {
                self.poll(state, &act.label, |run| act.run(run).map(|()| true));
            }
            Chore::Act(state, act) => act.run(self).unwrap_or_else(|_| self.fault(state)),
            Chore::AskGuard(state, guard) => {
                if self.poll(state, &guard.label, |run| guard.run(run)) == Some(false) {
                    self.vetoed.push(state);
                    self.moves.clear();
                    self.agenda.clear();
                    self.propose();
                }
            }
            Chore::Poll => {
                self.begin(Some(Cue::Poll));
                self.propose();
            }
            Chore::Microstep => self.microstep(),
            Chore::TickTree(state) => self.tick_tree(state),
            Chore::HaltTree(state) => self.halt_tree(state),
            // Another error would only meet the same protest.
            Chore::Protest(state) if self.is_handling_error() => self.report_fault(state),
            Chore::Protest(state) => self.fault(state),
            Chore::Activate(state) => {
                self.configuration.insert(state);
                self.entered.extend((state != ROOT).then_some(state));
                self.trace(TraceStep::Entered, state);
            }
            Chore::FinishEntry(state) => self.finish_entry(state),
            Chore::Release(state) => self.queues.release(state),
            Chore::Deactivate(state) => {
                self.configuration.remove(&state);
                if self.chart.states[state].children.is_empty() && !self.halting {
                    self.previous = Some(state);
                }
                self.trace(TraceStep::Exited, state);
            }
        }
    }

    fn trace(&mut self, step: TraceStep, state: Id) {
        if self.agent.traced && state != ROOT {
            self.agent.seen.trace.push((step, self.chart.states[state].name.clone()));
        }
    }

    fn finish_entry(&mut self, state: Id) {
        for candidate in self.candidates(state) {
            if let Trigger::After(duration) = candidate.transition.trigger {
                let due = self.quarters(duration, state).map_or(i64::MAX, |it| self.agent.now + it);
                self.deadlines.insert((state, candidate.position), due);
            }
        }
        let states = &self.chart.states;
        let (Kind::Final, Some(parent)) = (states[state].kind, states[state].parent) else {
            return;
        };
        let Some(grandparent) = states[parent].parent else {
            self.finished = true;
            return;
        };
        self.announce(&format!("done.state.{}", states[parent].name), parent);
        if states[grandparent].kind == Kind::Parallel && self.is_in_final_state(grandparent) {
            self.announce(&format!("done.state.{}", states[grandparent].name), grandparent);
        }
    }

    /// Polls the future, which `start` makes if there is none. `None` while it is pending.
    fn poll(
        &mut self,
        state: Id,
        label: &'c str,
        start: impl FnOnce(&mut Self) -> Result<bool, Trouble>,
    ) -> Option<bool> {
        if self.future.is_none() {
            let outcome = start(self);
            if outcome == Err(Trouble::Refused) {
                self.fault(state);
                return Some(false);
            }
            self.future = Some(Future { label, outcome, pending: pending_polls(self) });
        }
        self.called(&format!("poll:{label}"));
        let future = self.future.as_mut()?;
        future.pending -= 1;
        let outcome = (future.pending < 0).then_some(future.outcome)?;
        self.drop_future();
        Some(outcome.inspect_err(|_| self.fault(state)).unwrap_or(false))
    }

    fn drop_future(&mut self) {
        if let Some(future) = self.future.take() {
            self.called(&format!("drop:{}", future.label));
        }
    }
}
