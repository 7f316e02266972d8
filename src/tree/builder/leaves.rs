//! The builder's leaves.

use std::sync::Arc;

use super::TreeBuilder;
use crate::logic::{
    Action, ActionReply, Agent, Batch, BatchReply, ConditionReply, Number, Predicate, Status,
};
use crate::tree::custom::{Generator, Hooked, Leaf, Nested};
use crate::tree::job::Job;
use crate::tree::kind::{Kind, role};
use crate::tree::node::Detail;
use crate::tree::subtree::Callee;
use crate::tree::{Subtree, Task};

/// Leaves.
impl TreeBuilder {
    /// Calls `act` for each agent on each tick, and gives its status. No value is success.
    pub fn action<R: ActionReply>(
        self,
        act: impl Fn(&mut Agent<'_>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.action_expr(Action::new(act))
    }

    /// An [`action`](Self::action) with a name.
    pub fn named_action<R: ActionReply>(
        self,
        name: &str,
        act: impl Fn(&mut Agent<'_>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.action(act).named(name)
    }

    /// Runs statements such as `"health += 2"` and succeeds. Takes any other [`Action`] too.
    pub fn action_expr(self, statements: impl Into<Action>) -> Self {
        self.add(Kind::Action).operand(role::ACTION, statements.into().0)
    }

    /// Runs `statements` on each tick, then succeeds if `done` holds and else keeps running.
    pub fn action_until(self, statements: &str, done: &str) -> Self {
        self.action_expr(Action::until(statements, done))
    }

    /// Calls `act` once for the agents of each block.
    pub fn batch_action<R: BatchReply<Status>>(
        self,
        act: impl Fn(&mut Batch<'_, '_>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.action_expr(Action::batch(act))
    }

    /// Succeeds if `test` gives true, and else fails.
    pub fn condition<R: ConditionReply>(
        self,
        test: impl Fn(&mut Agent<'_>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.condition_expr(Predicate::new(test))
    }

    /// Succeeds if an expression such as `"ammo > 0"` holds. Takes any other [`Predicate`] too.
    pub fn condition_expr(self, test: impl Into<Predicate>) -> Self {
        self.add(Kind::Condition).operand(role::TEST, test.into().0)
    }

    /// Calls `test` once for the agents of each block.
    pub fn batch_condition<R: BatchReply<bool>>(
        self,
        test: impl Fn(&mut Batch<'_, '_>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.condition_expr(Predicate::batch(test))
    }

    /// Runs until `seconds`, read when the run starts, are over. Then it succeeds.
    pub fn wait(self, seconds: impl Into<Number>) -> Self {
        self.add(Kind::Wait).operand(role::DURATION, seconds.into().0)
    }

    /// A leaf with lifecycle hooks and state of its own for each agent.
    pub fn task(self, task: impl Task) -> Self {
        self.add_task(Kind::Task, task)
    }

    pub(in crate::tree) fn add_task(self, kind: Kind, task: impl Task) -> Self {
        self.add_with(kind, Detail::Hooks(Arc::new(Hooked(Leaf(task)))))
    }

    pub(crate) fn add_machine(self, machine: Arc<dyn Nested>) -> Self {
        self.add_with(Kind::Machine, Detail::Nested(machine))
    }

    /// Takes one item per tick from an iterator that `start` makes for each run. The run succeeds
    /// when the iterator ends. Halting drops it.
    pub fn generator_action<I>(
        self,
        start: impl Fn(&mut Agent<'_>) -> I + Send + Sync + 'static,
    ) -> Self
    where
        I: Iterator<Item = Status> + Send + 'static,
    {
        self.add_task(Kind::Generator, Generator(start))
    }

    /// An action in three parts: `read` from the agent, `work` without it, and `write` the result.
    /// Under a [`threaded`](Self::threaded) parallel, the work of all jobs runs at once.
    pub fn job<In, Out, R>(
        self,
        read: impl Fn(&mut Agent<'_>) -> In + Send + Sync + 'static,
        work: impl Fn(In) -> Out + Send + Sync + 'static,
        write: impl Fn(&mut Agent<'_>, Out) -> R + Send + Sync + 'static,
    ) -> Self
    where
        In: Send + 'static,
        Out: Send + 'static,
        R: ActionReply,
    {
        self.add_with(Kind::Job, Detail::Hooks(Arc::new(Job { read, work, write })))
    }

    /// Runs another tree: a compiled one, the name of a [defined](Self::define) one, or a
    /// [`Subtree`] with arguments, remapped keys or a scope of its own.
    pub fn subtree(self, subtree: impl Into<Subtree>) -> Self {
        let subtree = subtree.into();
        let name = match &subtree.callee {
            Callee::Named(name) => Some(name.clone()),
            _ => None,
        };
        let added = self.add_with(Kind::Subtree, Detail::Subtree(Box::new(subtree)));
        name.into_iter().fold(added, |added, name| added.named(&name))
    }
}
