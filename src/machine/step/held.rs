//! Deferred events, which replay in the order of their arrival however often they are held.

use std::sync::Arc;

use super::Run;
use crate::blackboard::{Letter, Queue};
use crate::lanes::Lanes;

/// A deferred event. An agent's are sorted by arrival.
#[derive(Clone)]
pub(in crate::machine) struct Held {
    /// The state that holds it, or `None` once that is left.
    pub by: Option<u32>,
    pub arrival: u64,
    pub letter: Letter,
}

impl Run<'_, '_> {
    #[inline(never)]
    pub(super) fn hold<L: Lanes>(&mut self, state: u32, agents: &mut L) {
        let (plan, stage) = (self.plan, &mut *self.stage);
        let mailbox = plan.mailbox.as_deref().expect("a machine that defers events");
        agents.for_each(|index| {
            let mut row = stage.window.plain_row(index);
            let letter = mailbox.current_letter(&row);
            let arrival = row.state(mailbox.arrivals).of_current();
            let held = row.state(plan.held);
            let position = held.partition_point(|it| it.arrival < arrival);
            match mailbox.check_room(held.len(), &letter) {
                Ok(()) => held.insert(position, Held { by: Some(state), arrival, letter }),
                Err(error) => stage.env.raise(index, Arc::new(error)),
            }
        });
        let refused = stage.take_faulted(agents, plan.first_site + state);
        agents.add(self.forgiven(refused));
    }

    #[inline(never)]
    pub(super) fn replay<L: Lanes>(&mut self, agents: &L) {
        let (plan, window) = (self.plan, &mut self.stage.window);
        let Some(mailbox) = plan.mailbox.as_deref().filter(|_| plan.held.is_used()) else {
            return;
        };
        agents.for_each(|row| {
            let mut row = window.plain_row(row);
            let mut held = std::mem::take(row.state(plan.held));
            for released in held.iter().rev().filter(|it| it.by.is_none()) {
                mailbox.replay(&mut row, released.arrival, released.letter.clone());
            }
            held.retain(|it| it.by.is_some());
            *row.state(plan.held) = held;
        });
    }

    /// Notes whether each agent's new current event, from a queue or the host, has been held before.
    #[inline]
    pub(super) fn note_arrival<L: Lanes>(&mut self, agents: &L, from: Option<Queue>) {
        if let Some(mailbox) = self.plan.mailbox.as_deref().filter(|it| it.arrivals.is_used()) {
            let is_inbox = from.is_some_and(|it| it.class.index() == mailbox.inbox.class.index());
            let window = &mut self.stage.window;
            agents.for_each(|row| window.plain_row(row).state(mailbox.arrivals).advance(is_inbox));
        }
    }
}
