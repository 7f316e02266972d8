//! The tally of an event that the host sent.

use std::ops::AddAssign;

/// What became of an event, counted once for each agent and program that it was for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// A transition took it.
    pub taken: usize,
    /// A state holds it until that state is left.
    pub deferred: usize,
    /// It waits for a later tick.
    pub queued: usize,
    /// Nothing takes it.
    pub dropped: usize,
}

impl Delivery {
    /// Whether any transition took it.
    pub fn was_taken(&self) -> bool {
        self.taken > 0
    }
}

impl AddAssign for Delivery {
    fn add_assign(&mut self, other: Self) {
        self.taken += other.taken;
        self.deferred += other.deferred;
        self.queued += other.queued;
        self.dropped += other.dropped;
    }
}
