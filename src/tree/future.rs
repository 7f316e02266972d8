//! Leaves that wait for a future. Each is polled once per tick, with no runtime.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker};

use super::TreeBuilder;
use super::custom::{Call, Hook, Hooks};
use super::kind::{Kind, role};
use super::node::Detail;
use crate::blackboard::Table;
use crate::logic::{ActionReply, Agent, BoxError, ConditionReply, Number, Predicate, Status};

/// Cancels async leaves from outside, on any thread. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// From now on, leaves with this token fail rather than wait.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Release);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

/// Why the last run of an async leaf ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AsyncEnd {
    /// The future gave this status.
    Finished(Status),
    /// The future gave an error, so the leaf failed.
    Error(Arc<dyn std::error::Error + Send + Sync>),
    /// The time limit was reached.
    TimedOut,
    /// The `cancel_if` test held.
    CancelConditionHeld,
    /// The token was cancelled.
    TokenCancelled,
    /// The leaf was halted.
    Halted,
}

impl AsyncEnd {
    /// Whether a limit dropped the future.
    pub fn was_cancelled(&self) -> bool {
        matches!(self, Self::TimedOut | Self::CancelConditionHeld | Self::TokenCancelled)
    }

    /// The future's error, if it gave one.
    pub fn last_error(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        match self {
            Self::Error(error) => Some(&**error),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Time,
    Condition,
    Token,
}

/// A future of any type, with what is to be done to the agent when it is ready.
trait Pending: Send {
    fn poll(&mut self, agent: &mut Agent<'_>) -> Poll<Result<Status, BoxError>>;
}

struct Then<F, Apply>(Pin<Box<F>>, Arc<Apply>);

impl<F, R, Apply> Pending for Then<F, Apply>
where
    F: Future + Send,
    R: ActionReply,
    Apply: Fn(&mut Agent<'_>, F::Output) -> R + Send + Sync,
{
    fn poll(&mut self, agent: &mut Agent<'_>) -> Poll<Result<Status, BoxError>> {
        let polled = self.0.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        polled.map(|output| self.1(agent, output).into_status())
    }
}

#[derive(Default)]
pub(super) struct FutureState {
    pending: Option<Box<dyn Pending>>,
    pub end: Option<AsyncEnd>,
}

struct FutureLeaf<Start>(Start);

impl<Start: Fn(&mut Agent<'_>) -> Box<dyn Pending> + Send + Sync> FutureLeaf<Start> {
    fn poll(&self, state: &mut FutureState, agent: &mut Agent<'_>) -> Status {
        let pending = state.pending.get_or_insert_with(|| self.0(agent));
        let Poll::Ready(result) = pending.poll(agent) else {
            return Status::Running;
        };
        state.pending = None;
        let status = *result.as_ref().unwrap_or(&Status::Failure);
        state.end = match result {
            Ok(Status::Running) => None,
            Ok(status) => Some(AsyncEnd::Finished(status)),
            Err(error) => Some(AsyncEnd::Error(error.into())),
        };
        status
    }
}

impl<Start: Fn(&mut Agent<'_>) -> Box<dyn Pending> + Send + Sync> Hooks for FutureLeaf<Start> {
    fn add_state(&self, table: &mut Table) -> u32 {
        table.add::<FutureState>().index() as u32
    }

    fn call(&self, hook: Hook, call: Call<'_, '_>) {
        let replies = &call.stage.env.scratch.replies;
        let end = match hook {
            Hook::Next { .. } => {
                return call.each(|state, agent, row| {
                    replies[row].set(self.poll(state, agent) as u8);
                    Ok(())
                });
            }
            Hook::Finish(_) => return,
            Hook::Start | Hook::Reset => None,
            Hook::Halt => Some(AsyncEnd::Halted),
            Hook::Cancel(Limit::Time) => Some(AsyncEnd::TimedOut),
            Hook::Cancel(Limit::Condition) => Some(AsyncEnd::CancelConditionHeld),
            Hook::Cancel(Limit::Token) => Some(AsyncEnd::TokenCancelled),
        };
        call.each(|state: &mut FutureState, _, _| {
            state.end = end.clone();
            drop(state.pending.take());
            Ok(())
        });
    }
}

/// Async leaves and their options, with the `async` feature.
impl TreeBuilder {
    /// Polls the future that `start` makes for each run, once per tick from the first. Its error
    /// is a failure. If it gives `Running`, the next tick makes another. Halting drops it.
    pub fn async_action<F>(
        self,
        start: impl Fn(&mut Agent<'_>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output: ActionReply> + Send + 'static,
    {
        self.async_action_then(start, |_, reply| reply)
    }

    /// An [`async_action`](Self::async_action) whose future gives a truth value.
    pub fn async_condition<F>(
        self,
        start: impl Fn(&mut Agent<'_>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output: ConditionReply> + Send + 'static,
    {
        self.async_action_then(start, |_, reply| reply.into_truth().map(Status::from))
    }

    /// An [`async_action`](Self::async_action) whose future gives any value, which `apply` stores
    /// in the agent.
    pub fn async_action_then<F: Future + Send + 'static, R: ActionReply>(
        self,
        start: impl Fn(&mut Agent<'_>) -> F + Send + Sync + 'static,
        apply: impl Fn(&mut Agent<'_>, F::Output) -> R + Send + Sync + 'static,
    ) -> Self {
        let apply = Arc::new(apply);
        let leaf = FutureLeaf(move |agent: &mut Agent<'_>| -> Box<dyn Pending> {
            Box::new(Then(Box::pin(start(agent)), apply.clone()))
        });
        self.add_with(Kind::Future, Detail::Hooks(Arc::new(leaf)))
    }

    /// Makes an async leaf fail if its future is still pending after `seconds`.
    pub fn time_limit(self, seconds: impl Into<Number>) -> Self {
        self.option("time_limit", role::DURATION, seconds.into().0)
    }

    /// Makes an async leaf fail if `test` holds while its future is pending.
    pub fn cancel_if(self, test: impl Into<Predicate>) -> Self {
        self.option("cancel_if", role::CANCEL_IF, test.into().0)
    }

    /// Makes an async leaf fail if `token` is cancelled while its future is pending.
    pub fn cancel_token(self, token: &CancelToken) -> Self {
        let token = token.clone();
        let cancelled = Predicate::batch(move |_| token.is_cancelled());
        self.option("cancel_token", role::TOKEN, cancelled.0)
    }
}
