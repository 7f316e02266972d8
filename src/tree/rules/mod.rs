//! The rule of each kind of node, written once for every width of set.
//!
//! A rule gets the agents that reach its node and gives them back by result. For an agent whose
//! run ends, by a fault too, it leaves nothing running below.

mod choice;
mod cursor;
mod custom;
mod gates;
mod loops;
mod moves;
mod parallel;
mod results;
mod series;

pub use moves::MAX_TURNS;

use super::kind::Kind;
use super::plan::Step;
use super::run::Run;
use crate::lanes::Lanes;
use crate::logic::{Outcome, Visit};

/// Adds the agents of `visit` to `outcome`. The commonest rules write straight into it, which
/// spares each level of a tree a merge.
#[inline(always)]
pub(super) fn tick<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    visit: Visit<L>,
    outcome: &mut Outcome<L>,
) {
    match step.kind {
        Kind::Condition if L::INLINE_LEAVES => condition(run, step, visit.all(), outcome),
        Kind::Action if L::INLINE_LEAVES => action(run, step, visit.all(), outcome),
        Kind::Condition | Kind::Action => outlined_leaf(run, step, visit.all(), outcome),
        Kind::Sequence | Kind::ConditionalSequence | Kind::OneShotSequence => {
            series::resuming::<L, true>(run, step, visit, outcome);
        }
        Kind::Selector => series::resuming::<L, false>(run, step, visit, outcome),
        Kind::ReactiveSequence => series::reactive::<L, true>(run, step, visit, outcome),
        Kind::ReactiveSelector => series::reactive::<L, false>(run, step, visit, outcome),
        _ => tick_other(run, step, visit, outcome),
    }
}

#[inline(never)]
fn tick_other<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    visit: Visit<L>,
    outcome: &mut Outcome<L>,
) {
    let Outcome { succeeded, failed, running, faulted } = rule(step.kind)(run, step, visit);
    outcome.succeeded.add(succeeded);
    outcome.failed.add(failed);
    outcome.faulted.add(faulted);
    run.report_running(step, running, outcome);
}

type Rule<L> = fn(&mut Run<'_, '_>, &Step, Visit<L>) -> Outcome<L>;

/// The other kinds go through a table, which keeps the frame of each level of a tree small.
fn rule<L: Lanes>(kind: Kind) -> Rule<L> {
    match kind {
        Kind::Wait => wait,
        Kind::Task | Kind::Generator | Kind::Job | Kind::Future => custom::hooked,
        Kind::CustomComposite | Kind::CustomDecorator => custom::hooked,
        Kind::ObservingSelector => series::observing,
        Kind::ShuffledSequence | Kind::ShuffledSelector => choice::shuffled,
        Kind::RandomSelector => choice::random,
        Kind::WeightedSelector => choice::weighted,
        Kind::UtilitySelector => choice::utility,
        Kind::IfElse => choice::if_else,
        Kind::Parallel => parallel::parallel,
        Kind::Conjunction | Kind::Disjunction | Kind::Equality | Kind::Implication => {
            results::connective
        }
        Kind::Inverter => results::inverter,
        Kind::Succeeder | Kind::Failer => results::forced,
        Kind::Memory => results::memory,
        Kind::RateLimiter => results::rate_limiter,
        Kind::Debounce => results::debounce,
        Kind::AutoReset => results::auto_reset,
        Kind::AfterSuccess | Kind::AfterFailure => results::after,
        Kind::Repeat | Kind::Retry | Kind::Backoff => loops::repeat,
        Kind::UntilFailure => loops::until_failure,
        Kind::WhileLoop => loops::while_loop,
        Kind::RepeatTicks => loops::repeat_ticks,
        Kind::Guard => gates::guard,
        Kind::Observer => gates::observer,
        Kind::Limiter => gates::limiter,
        Kind::Timeout => gates::timeout,
        Kind::Cooldown => gates::cooldown,
        Kind::Chance => gates::chance,
        Kind::Subtree => gates::subtree,
        Kind::Condition
        | Kind::Action
        | Kind::Sequence
        | Kind::ConditionalSequence
        | Kind::OneShotSequence
        | Kind::Selector
        | Kind::ReactiveSequence
        | Kind::ReactiveSelector => unreachable!("dispatched by `tick`"),
    }
}

#[inline(never)]
fn outlined_leaf<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    agents: L,
    outcome: &mut Outcome<L>,
) {
    match step.kind {
        Kind::Condition => condition(run, step, agents, outcome),
        _ => action(run, step, agents, outcome),
    }
}

#[inline(always)]
fn condition<L: Lanes>(
    run: &mut Run<'_, '_>,
    step: &Step,
    mut agents: L,
    outcome: &mut Outcome<L>,
) {
    outcome.succeeded.add(step.main_operand().test(run.stage, &mut agents, &mut outcome.faulted));
    outcome.failed.add(agents);
}

#[inline(always)]
fn action<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, agents: L, outcome: &mut Outcome<L>) {
    let running = step.main_operand().act(run.stage, agents, outcome);
    run.report_running(step, running, outcome);
}

fn wait<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, mut visit: Visit<L>) -> Outcome<L> {
    let mut outcome = Outcome::default();
    run.set_timer(step, step.main_operand(), &mut visit.fresh, &mut outcome.faulted);
    outcome.running = visit.all();
    outcome.succeeded = run.extract_over(step, &mut outcome.running);
    outcome
}
