//! Sending events to agents.

use std::any::Any;

use super::population::Command;
use super::schedule::Moment;
use super::{PopulationId, World};
use crate::blackboard::{AgentId, Event, Value};
use crate::error::Result;
use crate::machine::Delivery;
use crate::stage::Context;

/// Whom something is for: one agent, a list, or a whole population. An agent that is listed twice
/// counts once.
#[derive(Clone, Copy, Debug)]
pub enum Recipients<'a> {
    /// One agent.
    One(AgentId),
    /// Agents of any populations.
    List(&'a [AgentId]),
    /// All the agents that are in a population now.
    All(PopulationId),
}

impl From<AgentId> for Recipients<'_> {
    fn from(agent: AgentId) -> Self {
        Self::One(agent)
    }
}

impl<'a, T: AsRef<[AgentId]> + ?Sized> From<&'a T> for Recipients<'a> {
    fn from(agents: &'a T) -> Self {
        Self::List(agents.as_ref())
    }
}

impl From<PopulationId> for Recipients<'_> {
    fn from(population: PopulationId) -> Self {
        Self::All(population)
    }
}

impl World {
    /// Queues an event, for each of the agents' programs to handle in their next tick.
    ///
    /// The event is a name, an [`Event`] or a value of your own type. An agent whose queue is full
    /// faults, and the others get the event.
    pub fn send<'a, E: Any + Send + Sync>(
        &mut self,
        to: impl Into<Recipients<'a>>,
        event: E,
    ) -> Result<Delivery> {
        self.deliver(to.into(), Command::Send(&Event::of(event)), Context::NONE)
    }

    /// Makes the agents' machines handle an event now, to completion, after any that are queued.
    /// No time passes. It starts the machines that have not started.
    pub fn handle<'a, E: Any + Send + Sync>(
        &mut self,
        to: impl Into<Recipients<'a>>,
        event: E,
    ) -> Result<Delivery> {
        self.deliver(to.into(), Command::Handle(&Event::of(event)), Context::NONE)
    }

    /// Takes each of an agent's machines back to the state that it last left, and says whether any
    /// went. In a crowd, the machines must [remember states](crate::MachineBuilder::remember_states).
    pub fn go_to_previous(&mut self, agent: AgentId) -> Result<bool> {
        self.go_back(agent, Context::NONE)
    }

    pub(super) fn go_back(&mut self, agent: AgentId, context: Context<'_>) -> Result<bool> {
        let (population, _) = self.registry.locate(agent)?;
        self.populations[population]
            .machines()
            .try_for_each(|machine| machine.check_remembers())?;
        Ok(self.deliver(agent.into(), Command::GoBack, context)?.was_taken())
    }

    pub(super) fn deliver(
        &mut self,
        to: Recipients<'_>,
        command: Command<'_>,
        context: Context<'_>,
    ) -> Result<Delivery> {
        self.scheduler.report.delivery = Delivery::default();
        let moment = Moment { time: &self.time, globals: &self.globals, context };
        match to {
            Recipients::One(agent) | Recipients::List(&[agent]) => {
                let (population, row) = self.registry.locate(agent)?;
                self.scheduler.report.begin(self.ticks);
                self.scheduler.apply_to_row(
                    &mut self.populations[population],
                    command,
                    row,
                    moment,
                );
            }
            Recipients::List(agents) => {
                let batches = self.rows_by_population(agents)?;
                self.scheduler.report.begin(self.ticks);
                for (number, rows) in batches {
                    let population = &mut self.populations[self.order[usize::from(number)]];
                    self.scheduler.apply_to_rows(population, command, &rows, moment);
                }
            }
            Recipients::All(population) => {
                let population =
                    self.populations.get_mut(population).ok_or_else(super::no_population)?;
                self.scheduler.report.begin(self.ticks);
                if let Command::Handle(event) = command
                    && *event.payload() != Value::None
                {
                    population.table.broadcasts.open(event.clone());
                }
                self.scheduler.apply_to_all(population, command, moment);
                population.table.broadcasts.close();
            }
        }
        self.scheduler.report.result().map(|()| self.scheduler.report.delivery)
    }
}
