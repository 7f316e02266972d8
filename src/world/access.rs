//! The host's reads and writes between ticks.

use std::any::Any;

use super::schedule::Moment;
use super::spawn::check_length;
use super::{PopulationId, World};
use crate::blackboard::{AgentId, Blackboard, Col, Global, Key};
use crate::error::{Error, ErrorKind, Result};
use crate::logic::{Agent, with_agent};
use crate::stage::Context;

impl World {
    /// The ids of a population's agents, in the order of its columns.
    pub fn ids(&self, population: PopulationId) -> Result<&[AgentId]> {
        let population = self.population(population)?;
        Ok(population.table.slice(population.setup.identity.id))
    }

    /// Whether the id is of a living agent.
    pub fn is_alive(&self, agent: AgentId) -> bool {
        self.registry.is_live(agent)
    }

    /// The agent's population, and its position in that population's columns.
    pub fn locate(&self, agent: AgentId) -> Result<(PopulationId, usize)> {
        self.registry.locate(agent)
    }

    /// One value for each agent, in the order of [`ids`](Self::ids).
    #[inline]
    pub fn column<T: 'static>(&self, population: PopulationId, key: Key<T>) -> Result<&[T]> {
        let population = self.population(population)?;
        Ok(population.table.slice(population.column(key)?))
    }

    /// A column to write. For observers, it has changed for every agent.
    #[inline]
    pub fn column_mut<T: 'static>(
        &mut self,
        population: PopulationId,
        key: Key<T>,
    ) -> Result<&mut [T]> {
        let population = self.population_mut(population)?;
        let (column, rows) = (population.column(key)?, 0..population.table.len());
        Ok(population.table.slice_mut(column, rows))
    }

    /// Two different columns to write at once.
    pub fn columns_mut<A: 'static, B: 'static>(
        &mut self,
        population: PopulationId,
        keys: (Key<A>, Key<B>),
    ) -> Result<(&mut [A], &mut [B])> {
        let population = self.population_mut(population)?;
        let columns: (Col<A>, Col<B>) = (population.column(keys.0)?, population.column(keys.1)?);
        let name = population.setup.scope.schema.name_of(keys.0);
        (population.table.slices_mut(columns)).ok_or_else(|| {
            Error::new(ErrorKind::InvalidValue, format!("column `{name}` is asked for twice"))
        })
    }

    /// Replaces a whole column.
    pub fn set_column<T: Clone + 'static>(
        &mut self,
        population: PopulationId,
        key: Key<T>,
        values: &[T],
    ) -> Result<()> {
        let agents = self.column(population, key)?.len();
        let name = self.population(population)?.setup.scope.schema.name_of(key);
        if values.len() != agents {
            check_length(&format!("column `{name}`"), values.len(), agents)?;
        }
        self.column_mut(population, key)?.clone_from_slice(values);
        Ok(())
    }

    /// One agent's value.
    #[inline]
    pub fn get<T: 'static>(&self, agent: AgentId, key: Key<T>) -> Result<&T> {
        let (population, row) = self.registry.locate(agent)?;
        Ok(&self.column(population, key)?[row])
    }

    /// One agent's value, to write.
    #[inline]
    pub fn get_mut<T: 'static>(&mut self, agent: AgentId, key: Key<T>) -> Result<&mut T> {
        let (population, row) = self.registry.locate(agent)?;
        let population = &mut self.populations[population];
        let column = population.column(key)?;
        Ok(&mut population.table.slice_mut(column, row..row + 1)[0])
    }

    /// Writes one agent's value.
    pub fn set<T: 'static>(&mut self, agent: AgentId, key: Key<T>, value: T) -> Result<()> {
        self.get_mut(agent, key).map(|stored| *stored = value)
    }

    /// Lends one agent as its callbacks see it, to reach values by name. A mistake that would be
    /// a fault in a tick is an error here.
    pub fn with_agent<R>(
        &mut self,
        agent: AgentId,
        call: impl FnOnce(&mut Agent<'_>) -> R,
    ) -> Result<R> {
        let (population, row) = self.registry.locate(agent)?;
        let moment = Moment { time: self.time, globals: &self.globals, context: Context::NONE };
        (self.scheduler).on_row(
            &mut self.populations[population],
            row,
            moment,
            |setup, stage, _| with_agent(stage, &setup.scope, call),
        )
    }

    /// The board that holds an agent's undeclared keys. Its schema must be [open](crate::Schema::open).
    pub fn blackboard(&self, agent: AgentId) -> Result<&Blackboard> {
        self.board_with_parent(agent, None).map(|(board, _)| board)
    }

    /// Makes an agent's board read through to `parent`. This must come before the board's first use.
    pub fn inherit(&mut self, agent: AgentId, parent: &Blackboard) -> Result<()> {
        match self.board_with_parent(agent, Some(parent))? {
            (_, true) => Ok(()),
            (_, false) => Err(Error::new(
                ErrorKind::Structure,
                format!("agent {agent} already has its board"),
            )
            .fix("call `inherit` right after spawning")),
        }
    }

    fn board_with_parent(
        &self,
        agent: AgentId,
        parent: Option<&Blackboard>,
    ) -> Result<(&Blackboard, bool)> {
        let (population, row) = self.registry.locate(agent)?;
        let population = &self.populations[population];
        Ok(population.setup.scope.open_boards()?.root(&population.table, row, parent))
    }

    /// Declares a value that all agents can read. Programs see the globals declared before them.
    pub fn add_global<T: Any + Send + Sync>(&mut self, name: &str, value: T) -> Result<Global<T>> {
        self.globals.add(name, value)
    }

    /// A global's value.
    pub fn global<T: Any>(&self, global: Global<T>) -> Result<&T> {
        self.globals.get(global)
    }

    /// A global's value, to write.
    pub fn global_mut<T: Any>(&mut self, global: Global<T>) -> Result<&mut T> {
        self.globals.get_mut(global)
    }
}
