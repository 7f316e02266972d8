//! A population: one table, and the programs that run on it.

use std::sync::Arc;

use fearless_simd::Level;
use smol_str::SmolStr;

use super::ProgramId;
use crate::blackboard::{Col, Globals, Key, Schema, Scope, Table};
use crate::error::Result;
use crate::expr::Compiler;
use crate::lanes::Lanes;
use crate::logic::{Binder, Sites};
use crate::stage::{Identity, Needs, Stage};
use crate::tree::{Plan, TreeProgram};

/// Logic that a population can run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Program {
    /// A behaviour tree.
    Tree(TreeProgram),
}

impl Program {
    /// The schema that its callbacks' keys are from, if it names one.
    pub(super) fn schema(&self) -> Option<&Schema> {
        match self {
            Self::Tree(tree) => tree.schema(),
        }
    }
}

impl From<TreeProgram> for Program {
    fn from(tree: TreeProgram) -> Self {
        Self::Tree(tree)
    }
}

impl From<&TreeProgram> for Program {
    fn from(tree: &TreeProgram) -> Self {
        Self::Tree(tree.clone())
    }
}

/// What can be done to a set of agents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Command {
    Tick,
    Halt,
    Reset,
}

/// A program bound to a population.
pub(super) enum Bound {
    Tree(Plan),
}

impl Bound {
    fn new(program: &Program, scope: &Arc<Scope>, binder: &mut Binder<'_>) -> Result<Self> {
        match program {
            Program::Tree(tree) => Plan::bind(tree, scope, binder).map(Self::Tree),
        }
    }

    #[inline]
    pub fn apply<L: Lanes>(&self, command: Command, stage: &mut Stage<'_>, agents: L) {
        match (self, command) {
            (Self::Tree(plan), Command::Tick) => drop(plan.tick(stage, agents)),
            (Self::Tree(plan), Command::Halt) => plan.halt(stage, &agents),
            (Self::Tree(plan), Command::Reset) => plan.reset(stage, &agents),
        }
    }

    fn needs_halt(&self) -> bool {
        match self {
            Self::Tree(plan) => plan.needs_halt(),
        }
    }
}

/// All of a population that ticking only reads, which threads share.
pub(super) struct Setup {
    /// The population's position in its world.
    pub number: u16,
    pub scope: Arc<Scope>,
    pub identity: Identity,
    pub programs: Vec<Bound>,
    pub sites: Sites,
    pub needs: Needs,
    /// Which agents are traced. Unused while none is.
    pub traced: Col<bool>,
}

pub(super) struct Population {
    pub table: Table,
    pub setup: Setup,
    pub program_ids: Vec<ProgramId>,
    pub trace_flags: Col<bool>,
    /// Seconds of work in each of the last two ticks.
    pub recent_work: [f64; 2],
}

impl Population {
    pub fn new(schema: &Schema, number: u16) -> Result<Self> {
        let mut table = Table::default();
        let setup = Setup {
            number,
            scope: Arc::new(Scope::of_population(schema, &mut table)?),
            identity: Identity::new(&mut table),
            programs: Vec::new(),
            sites: Sites::default(),
            needs: Needs::default(),
            traced: Col::UNUSED,
        };
        Ok(Self {
            table,
            setup,
            program_ids: Vec::new(),
            trace_flags: Col::UNUSED,
            recent_work: [0.0; 2],
        })
    }

    /// Binds one more program, or changes nothing.
    pub fn attach(&mut self, program: &Program, globals: &Globals, level: Level) -> Result<()> {
        let (setup, checkpoint) = (&mut self.setup, self.table.checkpoint());
        let mut sites = setup.sites.clone();
        let mut binder = Binder {
            table: &mut self.table,
            sites: &mut sites,
            compiler: Compiler { globals, level, needs: setup.needs },
        };
        let bound = Bound::new(program, &setup.scope, &mut binder);
        let needs = binder.compiler.needs;
        let result = bound.map(|bound| {
            setup.programs.push(bound);
            (setup.sites, setup.needs) = (sites, needs);
        });
        if result.is_err() {
            self.table.undo(checkpoint);
        }
        self.table.renew();
        result
    }

    /// Whether anyone would notice a halt of agents that are about to go.
    pub fn needs_halt(&self) -> bool {
        self.setup.traced.is_used() || self.setup.programs.iter().any(Bound::needs_halt)
    }

    pub fn name_of<T>(&self, key: Key<T>) -> SmolStr {
        self.setup.scope.schema.name_of(key)
    }

    #[inline]
    pub fn column<T>(&self, key: Key<T>) -> Result<Col<T>> {
        (self.table.column_of(self.setup.scope.view, key)).ok_or_else(|| key.foreign())
    }
}
