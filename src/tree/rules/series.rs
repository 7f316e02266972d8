//! Sequences and selectors. `go_on` is the result that moves an agent to the next child.

use super::gates;
use crate::lanes::{Groups, Lanes};
use crate::logic::{Outcome, Status, Visit};
use crate::tree::kind::{Flag, Kind};
use crate::tree::plan::{Extra, NOWHERE, Step, key};
use crate::tree::run::Run;

/// Runs children in order, resuming each agent at the child that it left running.
pub(super) fn resuming<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    visit: Visit<L>,
    go_on: Status,
) -> Outcome<L> {
    let mut waiting = run.by_cursor(step, visit.resuming);
    let mut passing = visit.fresh;
    let sticky = step.flags.has(Flag::Sticky);
    let mut starting = L::Groups::default();
    if sticky {
        starting = run.by_cursor(step, passing);
        passing = starting.take(NOWHERE.into());
    }

    let mut outcome = Outcome::default();
    let mut position = 0;
    while position < step.children.len() {
        if passing.is_empty() {
            let next = waiting.next_key().into_iter().chain(starting.next_key()).min();
            let Some(next) = next else { break };
            position = next - 1;
        }
        let key = key(position);
        passing.add(starting.take(key.into()));
        if sticky || run.child(step, position).traits.can_run {
            run.point(step, &passing, key);
        }
        let visit = Visit { fresh: passing, resuming: waiting.take(key.into()) };
        let mut result = match step.kind {
            Kind::OneShotSequence => once(run, step, position, visit),
            _ => run.tick_child(step, position, visit),
        };
        passing = result.of(go_on).take();
        outcome.absorb(result);
        position += 1;
    }
    if sticky {
        run.point(step, &passing, NOWHERE);
    }
    *outcome.of(go_on) = passing;
    outcome
}

/// Ticks a child for the agents that have never finished it. The others pass.
#[inline(never)]
fn once<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    position: usize,
    mut visit: Visit<L>,
) -> Outcome<L> {
    let spent = (visit.fresh).extract_where(run.cells(step.marks[position]), |spent| spent != 0);
    let mut result = run.tick_child(step, position, visit);
    result.succeeded.fill(run.cells(step.marks[position]), 1);
    result.failed.fill(run.cells(step.marks[position]), 1);
    result.succeeded.add(spent);
    result
}

/// Starts at the first child on every tick. An agent that stops before the child it left running
/// has that child halted.
pub(super) fn reactive<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    visit: Visit<L>,
    go_on: Status,
) -> Outcome<L> {
    run.point(step, &visit.fresh, NOWHERE);
    let mut passing = visit.all();
    let mut outcome = Outcome::default();
    for position in 0..step.children.len() {
        if passing.is_empty() {
            break;
        }
        let (child, key) = (run.child(step, position).traits, key(position));
        let resuming = match child.remembers || (run.careful && child.can_run) {
            true => run.extract_at(step, &mut passing, key),
            false => L::default(),
        };
        let visit = Visit { fresh: passing, resuming };
        let mut result = match child.has_exclusive {
            true => run.tick_against(step, position, visit),
            false => run.tick_child(step, position, visit),
        };
        passing = result.of(go_on).take();
        if run.heeds_halts(step) && step.keys.last() > Some(&key) {
            halt_displaced(run, step, key, &result);
        }
        run.point(step, &result.running, key);
        outcome.absorb(result);
    }
    *outcome.of(go_on) = passing;
    outcome
}

#[inline(never)]
fn halt_displaced<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, key: u16, result: &Outcome<L>) {
    let mut stopped = result.running.clone();
    (result.ended().into_iter()).for_each(|ended| stopped.add(ended.clone()));
    run.halt_displaced(step, key, &stopped);
}

/// A selector that starts over when the condition of an earlier child turns true.
pub(super) fn observing<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    mut visit: Visit<L>,
) -> Outcome<L> {
    let Extra::Observing(watch, observers) = &step.extra else {
        unreachable!("bound with its watch");
    };
    watch.catch_up(run.stage, &visit.fresh);
    let mut alerted = watch.changed(run.stage, &mut visit.resuming);
    let (mut aborted, mut faulted) = (L::default(), L::default());
    for &position in observers {
        let further = run.extract_by_cursor(step, &mut alerted, |at| at > key(position));
        visit.resuming.add(std::mem::replace(&mut alerted, further));
        if alerted.is_empty() {
            break;
        }
        let observer = run.child(step, position);
        aborted.add(gates::extract_risen(run, observer, &mut alerted, &mut faulted));
    }
    run.halt_children(step, &aborted);
    run.halt_children(step, &faulted);
    visit.fresh.add(aborted);
    visit.resuming.add(alerted);
    let mut outcome = resuming(run, step, visit, Status::Failure);
    outcome.faulted.add(faulted);
    outcome
}
