//! The builder's async hooks.

use super::MachineBuilder;
use crate::logic::{ActionReply, Agent, BoxError, ConditionReply, Status, fail};
use crate::machine::chart::{Deed, State};
use crate::tree::TreeBuilder;

/// Async hooks, with the `async` feature. Each future is polled at once and then on each tick.
/// While it is pending the agent's step waits, and its events queue. Its error is a fault.
impl<S> MachineBuilder<S> {
    /// An [`on_enter`](Self::on_enter) that awaits the future that `start` makes.
    pub fn on_enter_async<F: Future<Output: ActionReply> + Send + 'static>(
        self,
        start: impl Fn(&mut Agent<'_>) -> F + Send + Sync + 'static,
    ) -> Self {
        self.awaiting("on_enter_async", |state| &mut state.on_enter, start, finished)
    }

    /// An [`on_update`](Self::on_update) that awaits the future that `start` makes.
    pub fn on_update_async<F: Future<Output: ActionReply> + Send + 'static>(
        self,
        start: impl Fn(&mut Agent<'_>) -> F + Send + Sync + 'static,
    ) -> Self {
        self.awaiting("on_update_async", |state| &mut state.on_update, start, finished)
    }

    /// An [`on_exit`](Self::on_exit) that awaits the future that `start` makes. A halt polls it
    /// once and drops it.
    pub fn on_exit_async<F: Future<Output: ActionReply> + Send + 'static>(
        self,
        start: impl Fn(&mut Agent<'_>) -> F + Send + Sync + 'static,
    ) -> Self {
        self.awaiting("on_exit_async", |state| &mut state.on_exit, start, finished)
    }

    /// An [`on_guard`](Self::on_guard) that awaits the future that `start` makes. After a veto, the
    /// same trigger is offered again to the transitions that do not enter this state.
    pub fn on_guard_async<F: Future<Output: ConditionReply> + Send + 'static>(
        self,
        start: impl Fn(&mut Agent<'_>) -> F + Send + Sync + 'static,
    ) -> Self {
        self.awaiting(
            "on_guard_async",
            |state| &mut state.guards,
            start,
            ConditionReply::into_truth,
        )
    }

    fn awaiting<F: Future + Send + 'static>(
        self,
        method: &str,
        list: fn(&mut State) -> &mut Vec<Deed>,
        start: impl Fn(&mut Agent<'_>) -> F + Send + Sync + 'static,
        passes: fn(F::Output) -> Result<bool, BoxError>,
    ) -> Self {
        let apply = move |_: &mut Agent<'_>, output| {
            Status::from(passes(output).unwrap_or_else(|error| fail(error)))
        };
        let leaf = TreeBuilder::new().async_action_then(start, apply).named(method);
        self.hook(method, list, leaf.compile().map(Deed::Awaited))
    }
}

fn finished(reply: impl ActionReply) -> Result<bool, BoxError> {
    reply.into_status().map(|_| true)
}
