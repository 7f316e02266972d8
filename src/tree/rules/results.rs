//! Nodes that change, keep or act on their children's results.

use super::loops;
use crate::lanes::Lanes;
use crate::logic::Status::{self, Failure, Running, Success};
use crate::logic::{Outcome, Visit};
use crate::tree::kind::{Flag, Kind};
use crate::tree::plan::{Extra, NOWHERE, Step, key, mark};
use crate::tree::run::Run;

const FINISHED: [Status; 2] = [Success, Failure];

pub(super) fn inverter<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    visit: Visit<L>,
) -> Outcome<L> {
    let mut outcome = run.tick_child(step, 0, visit);
    std::mem::swap(&mut outcome.succeeded, &mut outcome.failed);
    outcome
}

pub(super) fn forced<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, visit: Visit<L>) -> Outcome<L> {
    let forced = Status::from(step.kind == Kind::Succeeder);
    let mut outcome = run.tick_child(step, 0, visit);
    outcome.turn(forced.inverted(), forced);
    if step.flags.has(Flag::Immediate) {
        run.halt_children(step, &outcome.running);
        outcome.turn(Running, forced);
    }
    outcome
}

/// Runs the first child to its end, keeps its result in the mark, then runs the second.
pub(super) fn connective<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    mut visit: Visit<L>,
) -> Outcome<L> {
    let tick = |run: &mut Run<'_, '_>, position, visit: Visit<L>| {
        run.point(step, &visit.fresh, key(position));
        let mut result = run.tick_child(step, position, visit);
        if step.kind == Kind::Implication {
            run.halt(step.children[position], &result.running);
            result.turn(Running, Failure);
        }
        result
    };
    let resuming = run.extract_at(step, &mut visit.resuming, key(1));
    let mut outcome = tick(run, 0, visit);
    outcome.succeeded.fill(run.cells(step.mark), 1);
    outcome.failed.fill(run.cells(step.mark), 0);
    let fresh = outcome.succeeded.take().with(outcome.failed.take());

    let mut result = tick(run, 1, Visit { fresh, resuming });
    for second in [true, false] {
        let mut after_failure = result.of(second.into()).take();
        let after_success = after_failure.extract_where(run.cells(step.mark), |it| it != 0);
        for (first, agents) in [(true, after_success), (false, after_failure)] {
            let holds = match step.kind {
                Kind::Conjunction => first && second,
                Kind::Disjunction => first || second,
                Kind::Equality => first == second,
                _ => !first || second,
            };
            outcome.of(holds.into()).add(agents);
        }
    }
    outcome.with(result)
}

/// Moves out the agents whose mark holds a result, by that result.
fn recall<L: Lanes>(run: &Run<'_, '_>, step: &Step, agents: &mut L) -> Outcome<L> {
    let mut kept = Outcome::default();
    for status in FINISHED {
        *kept.of(status) = agents.extract_where(run.cells(step.mark), |it| it == mark::of(status));
    }
    kept
}

pub(super) fn memory<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    mut visit: Visit<L>,
) -> Outcome<L> {
    let Extra::Remember(policy) = step.extra else {
        unreachable!("bound with its policy");
    };
    let kept = recall(run, step, &mut visit.fresh);
    let mut outcome = run.tick_child(step, 0, visit);
    for status in FINISHED.into_iter().filter(|&status| policy.keeps(status)) {
        outcome.of(status).fill(run.cells(step.mark), mark::of(status));
    }
    outcome.with(kept)
}

pub(super) fn rate_limiter<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    visit: Visit<L>,
) -> Outcome<L> {
    let Visit { fresh: mut limited, resuming } = visit;
    let fresh = run.extract_over(step, &mut limited);
    let mut outcome = recall(run, step, &mut limited);
    let mut result = run.tick_child(step, 0, Visit { fresh, resuming });
    for status in FINISHED {
        run.set_timer(step, step.main_operand(), result.of(status), &mut outcome.faulted);
        result.of(status).fill(run.cells(step.mark), mark::of(status));
    }
    outcome.with(result)
}

/// The mark is the result that has held since the timer was set.
pub(super) fn debounce<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    visit: Visit<L>,
) -> Outcome<L> {
    run.point(step, &visit.fresh, NOWHERE);
    let mut outcome = loops::tick_again(run, step, visit.all());
    outcome.running.fill(run.cells(step.mark), mark::NONE);
    for status in FINISHED {
        let mut agents = outcome.of(status).take();
        let mut changed = agents.extract_where(run.cells(step.mark), |it| it != mark::of(status));
        run.set_timer(step, step.main_operand(), &mut changed, &mut outcome.faulted);
        changed.fill(run.cells(step.mark), mark::of(status));
        agents.add(changed);
        *outcome.of(status) = run.extract_over(step, &mut agents);
        outcome.running.add(agents);
    }
    run.halt_own(step, &outcome.faulted);
    outcome
}

pub(super) fn auto_reset<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    visit: Visit<L>,
) -> Outcome<L> {
    let mut outcome = run.tick_child(step, 0, visit);
    for status in FINISHED {
        run.reset(step.children[0], outcome.of(status));
    }
    outcome
}

pub(super) fn after<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, visit: Visit<L>) -> Outcome<L> {
    let mut outcome = run.tick_child(step, 0, visit);
    let status = Status::from(step.kind == Kind::AfterSuccess);
    let mut agents = outcome.of(status).take();
    step.main_operand().perform(run.stage, &mut agents, &mut outcome.faulted);
    *outcome.of(status) = agents;
    outcome
}
