//! Moves that several rules make.

use crate::error::{Error, ErrorKind};
use crate::lanes::Lanes;
use crate::logic::{Logic, Visit};
use crate::stage::{MAX_TURNS, time};
use crate::tree::plan::Step;
use crate::tree::run::Run;

/// Which agents of a merged visit were resuming.
#[derive(Clone, Copy)]
pub(in crate::tree) enum Origin {
    Fresh,
    Resuming,
    /// The scratch column says, until the next child is ticked.
    Mixed,
}

impl Run<'_, '_> {
    /// Joins a visit, so that an operand is read once for all of it.
    #[inline]
    pub fn merge<L: Lanes>(&self, visit: Visit<L>) -> (L, Origin) {
        let origin = match (visit.fresh.is_empty(), visit.resuming.is_empty()) {
            (_, true) => Origin::Fresh,
            (true, _) => Origin::Resuming,
            _ => {
                visit.fresh.fill(&self.stage.env.scratch.resumed, false);
                visit.resuming.fill(&self.stage.env.scratch.resumed, true);
                Origin::Mixed
            }
        };
        (visit.all(), origin)
    }

    /// Undoes [`merge`](Self::merge) for some of its agents.
    #[inline]
    pub fn unmerge<L: Lanes>(&self, mut fresh: L, origin: Origin) -> Visit<L> {
        let resuming = match origin {
            Origin::Fresh => L::default(),
            Origin::Resuming => fresh.take(),
            Origin::Mixed => fresh.extract_where(&self.stage.env.scratch.resumed, |it| it),
        };
        Visit { fresh, resuming }
    }

    /// Ends the run of some agents of a merged visit before any child is ticked.
    #[inline]
    pub fn turn_away<L: Lanes>(&mut self, step: &Step, agents: L, origin: Origin) -> L {
        if agents.is_empty() || !self.heeds_halts(step) {
            return agents;
        }
        let visit = self.unmerge(agents, origin);
        self.halt_children(step, &visit.resuming);
        visit.all()
    }

    /// Sets the node's timer to end after `duration`.
    #[inline]
    pub fn set_timer<L: Lanes>(
        &mut self,
        step: &Step,
        duration: &Logic,
        agents: &mut L,
        faulted: &mut L,
    ) {
        if !agents.is_empty() {
            let (seconds, now) =
                (duration.numbers(self.stage, agents, faulted), self.stage.env.now);
            seconds.store(agents, self.cells(step.timer), |seconds| time::deadline(now, seconds));
        }
    }

    /// Moves out the agents whose timer is over.
    #[inline]
    pub fn extract_over<L: Lanes>(&self, step: &Step, agents: &mut L) -> L {
        let now = self.stage.env.now;
        agents.extract_where(self.cells(step.timer), |deadline| now >= deadline)
    }

    /// Counts one more round of a loop, and moves out the agents that have had too many.
    pub fn count_turn<L: Lanes>(&mut self, step: &Step, agents: &mut L) -> L {
        let spent = self.stage.count_turn(agents);
        if !spent.is_empty() {
            let message = format!("loops went round more than {MAX_TURNS} times in one tick");
            self.stage.fault_all(&spent, step.site, Error::new(ErrorKind::Limit, message));
        }
        spent
    }
}
