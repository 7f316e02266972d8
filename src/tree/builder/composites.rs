//! The builder's composites.

use std::sync::Arc;

use super::TreeBuilder;
use crate::logic::Predicate;
use crate::tree::Composite;
use crate::tree::custom::Hooked;
use crate::tree::kind::{Kind, role};
use crate::tree::node::Detail;

/// Composites. Each takes the nodes up to its [`end`](Self::end).
impl TreeBuilder {
    /// Runs children in order until one fails, resuming at the one that was running.
    pub fn sequence(self) -> Self {
        self.add(Kind::Sequence)
    }

    /// Runs children in order until one succeeds, resuming at the one that was running.
    pub fn selector(self) -> Self {
        self.add(Kind::Selector)
    }

    /// A sequence that starts at its first child on every tick, and halts a displaced child.
    pub fn reactive_sequence(self) -> Self {
        self.add(Kind::ReactiveSequence)
    }

    /// A selector that starts at its first child on every tick, and halts a displaced child.
    pub fn reactive_selector(self) -> Self {
        self.add(Kind::ReactiveSelector)
    }

    /// A sequence whose children may each have a [precondition](Self::with_condition).
    pub fn conditional_sequence(self) -> Self {
        self.add(Kind::ConditionalSequence)
    }

    /// A sequence that skips the children that have ever finished, until it is reset.
    pub fn one_shot_sequence(self) -> Self {
        self.add(Kind::OneShotSequence)
    }

    /// A selector that starts over when an earlier
    /// [`blackboard_condition`](Self::blackboard_condition) child turns true. It tests none whose
    /// keys are unchanged.
    pub fn observing_selector(self) -> Self {
        self.add(Kind::ObservingSelector)
    }

    /// A sequence in an order that is shuffled for each run.
    pub fn shuffled_sequence(self) -> Self {
        self.add(Kind::ShuffledSequence)
    }

    /// A selector in an order that is shuffled for each run.
    pub fn shuffled_selector(self) -> Self {
        self.add(Kind::ShuffledSelector)
    }

    /// Picks one child per run, each as likely as the next, and gives its result.
    pub fn random_selector(self) -> Self {
        self.add(Kind::RandomSelector)
    }

    /// Picks one child per run, by its share of all [weights](Self::with_weight).
    pub fn weighted_random_selector(self) -> Self {
        self.add(Kind::WeightedSelector)
    }

    /// Another name for [`weighted_random_selector`](Self::weighted_random_selector).
    pub fn probability_selector(self) -> Self {
        self.weighted_random_selector()
    }

    /// Ticks the child with the highest [score](Self::with_score), scoring anew on each tick.
    pub fn utility_selector(self) -> Self {
        self.add(Kind::UtilitySelector)
    }

    /// Another name for [`utility_selector`](Self::utility_selector).
    pub fn dynamic_selector(self) -> Self {
        self.utility_selector()
    }

    /// Ticks all unfinished children. By default it succeeds when all have, and fails when one
    /// does; see [`successes`](Self::successes) and [`failures`](Self::failures).
    pub fn parallel(self) -> Self {
        self.add(Kind::Parallel)
    }

    /// Of two children, ticks the first while `test` holds and the second while it does not.
    pub fn if_else(self, test: impl Into<Predicate>) -> Self {
        self.add(Kind::IfElse).operand(role::TEST, test.into().0)
    }

    /// Runs two children in turn, and succeeds if both did.
    pub fn conjunction(self) -> Self {
        self.add(Kind::Conjunction)
    }

    /// Runs two children in turn, and succeeds if either did.
    pub fn disjunction(self) -> Self {
        self.add(Kind::Disjunction)
    }

    /// Runs two children in turn, and succeeds if their results are equal.
    pub fn equality(self) -> Self {
        self.add(Kind::Equality)
    }

    /// Ticks two children, and succeeds unless the first did and the second did not. A child that
    /// is still running is halted and counts as failed.
    pub fn implication(self) -> Self {
        self.add(Kind::Implication)
    }

    /// A composite with a rule of your own.
    pub fn composite(self, rule: impl Composite) -> Self {
        self.add_with(Kind::CustomComposite, Detail::Hooks(Arc::new(Hooked(rule))))
    }
}
