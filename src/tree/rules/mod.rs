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
use crate::logic::Status::{Failure, Success};
use crate::logic::{Outcome, Visit};

#[inline]
pub(super) fn tick<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, visit: Visit<L>) -> Outcome<L> {
    match step.kind {
        Kind::Condition => condition(run, step, visit),
        Kind::Action => action(run, step, visit),
        Kind::Sequence | Kind::ConditionalSequence | Kind::OneShotSequence => {
            series::resuming(run, step, visit, Success)
        }
        Kind::Selector => series::resuming(run, step, visit, Failure),
        Kind::ReactiveSequence => series::reactive(run, step, visit, Success),
        Kind::ReactiveSelector => series::reactive(run, step, visit, Failure),
        _ => rare_rule(step.kind)(run, step, visit),
    }
}

type Rule<L> = fn(&mut Run<'_, '_>, &Step, Visit<L>) -> Outcome<L>;

/// The other kinds go through a table, which keeps the frame of each level of a tree small.
fn rare_rule<L: Lanes>(kind: Kind) -> Rule<L> {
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
        | Kind::ReactiveSelector => tick,
    }
}

fn condition<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, visit: Visit<L>) -> Outcome<L> {
    let (mut failed, mut faulted) = (visit.all(), L::default());
    let succeeded = step.main_operand().test(run.stage, &mut failed, &mut faulted);
    Outcome { succeeded, failed, running: L::default(), faulted }
}

fn action<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, visit: Visit<L>) -> Outcome<L> {
    step.main_operand().act(run.stage, visit.all())
}

fn wait<L: Lanes>(run: &mut Run<'_, '_>, step: &Step, mut visit: Visit<L>) -> Outcome<L> {
    let mut outcome = Outcome::default();
    run.set_timer(step, step.main_operand(), &mut visit.fresh, &mut outcome.faulted);
    outcome.running = visit.all();
    outcome.succeeded = run.extract_over(step, &mut outcome.running);
    outcome
}
