//! Binding a program to one population.

use std::sync::Arc;

use super::{Domain, Logic, Operand, Role, bound::Form};
use crate::blackboard::{Scope, Table};
use crate::error::Result;
use crate::expr::Compiler;

/// Names the numbered parts of a program, for faults and traces.
pub(crate) trait Places: Send + Sync {
    /// The part's stable id.
    fn id(&self, index: u32) -> String;
    /// The part's name, or else its kind.
    fn name(&self, index: u32) -> &str;
    /// Where it is, as messages say it.
    fn place(&self, index: u32) -> String;
}

/// One part of one program.
#[derive(Clone)]
pub(crate) struct Site {
    pub program: Arc<dyn Places>,
    pub index: u32,
}

/// Numbers the parts of all programs in a population, nested ones too.
#[derive(Clone, Default)]
pub(crate) struct Sites {
    programs: Vec<(u32, Arc<dyn Places>)>,
    count: u32,
}

impl Sites {
    /// Gives the number of the program's first part.
    pub fn add(&mut self, program: Arc<dyn Places>, parts: usize) -> u32 {
        let first = self.count;
        self.programs.push((first, program));
        self.count += parts as u32;
        first
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }

    pub fn get(&self, site: u32) -> Site {
        let position = self.programs.partition_point(|(first, _)| *first <= site);
        let (first, program) = &self.programs[position - 1];
        Site { program: program.clone(), index: site - first }
    }
}

/// What a program adds to while it is bound.
pub(crate) struct Binder<'a> {
    pub table: &'a mut Table,
    pub sites: &'a mut Sites,
    pub compiler: Compiler<'a>,
}

impl Binder<'_> {
    /// Resolves the operand's names in `scope`. Its faults will be put down to `site`.
    pub fn bind(
        &mut self,
        operand: &Operand,
        role: Role,
        scope: &Arc<Scope>,
        site: u32,
    ) -> Result<Logic> {
        let form = match operand {
            Operand::Constant(value) => Form::Constant(*value),
            Operand::Callback { call, .. } => Form::Callback(call.clone(), scope.clone()),
            Operand::Expression(test) if role.domain == Domain::Test => {
                Form::Code(self.compiler.compile(scope, None, Some(test))?)
            }
            Operand::Expression(number) => Form::Code(self.compiler.number(scope, number)?),
            Operand::Statements(statements, until) => {
                Form::Code(self.compiler.compile(scope, Some(statements), until.as_deref())?)
            }
        };
        Ok(Logic { form, role, site })
    }
}
