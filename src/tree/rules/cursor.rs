//! Reading and writing the column that says which child each agent is in.

use std::cell::Cell;

use crate::lanes::Lanes;
use crate::tree::plan::{Cursor, Step, key};
use crate::tree::run::Run;

/// Runs `$body` with `$cells` as the cells of a cursor of either width, and `$K` as their type.
macro_rules! with_cursor {
    ($run:expr, $step:expr, |$cells:ident: $K:ident| $body:expr, $implied:expr) => {
        match $step.cursor {
            Cursor::Implied => $implied,
            Cursor::Narrow(column) => {
                type $K = u8;
                let $cells: &[Cell<$K>] = $run.stage.window.cells(column);
                $body
            }
            Cursor::Wide(column) => {
                type $K = u16;
                let $cells: &[Cell<$K>] = $run.stage.window.cells(column);
                $body
            }
        }
    };
}

impl Run<'_, '_> {
    #[inline(always)]
    pub fn point<L: Lanes>(&self, step: &Step, agents: &L, key: u16) {
        if !agents.is_empty() {
            with_cursor!(self, step, |cells: K| agents.fill(cells, key as K), ());
        }
    }

    /// Points each agent at the child whose position is its pick.
    pub fn point_at_picks<L: Lanes>(&self, step: &Step, agents: &L) {
        let picks = &self.stage.env.scratch.picks;
        let picked = |row: usize| key(picks[row].get().into());
        with_cursor!(
            self,
            step,
            |cells: K| agents.for_each(|row| cells[row].set(picked(row) as K)),
            ()
        );
    }

    /// Moves out the agents whose pick is the child that they are in.
    pub fn extract_staying<L: Lanes>(&self, step: &Step, agents: &mut L) -> L {
        let picks = &self.stage.env.scratch.picks;
        let picked = |row: usize| key(picks[row].get().into());
        with_cursor!(
            self,
            step,
            |cells: K| agents.extract(|row| cells[row].get() == picked(row) as K),
            L::default()
        )
    }

    #[inline]
    pub fn extract_by_cursor<L: Lanes>(
        &self,
        step: &Step,
        agents: &mut L,
        test: impl Fn(u16) -> bool,
    ) -> L {
        if agents.is_empty() {
            return L::default();
        }
        with_cursor!(
            self,
            step,
            |cells: K| agents.extract_where(cells, |at| test(Into::into(at))),
            if test(step.keys[0]) { agents.take() } else { L::default() }
        )
    }

    /// Moves out the agents whose cursor is `key`.
    #[inline(always)]
    pub fn extract_at<L: Lanes>(&self, step: &Step, agents: &mut L, key: u16) -> L {
        // Compared at the column's own width, which takes half the instructions.
        with_cursor!(
            self,
            step,
            |cells: K| agents.extract_where(cells, |at| at == key as K),
            self.extract_by_cursor(step, agents, |at| at == key)
        )
    }

    #[inline(always)]
    pub fn by_cursor<L: Lanes>(&self, step: &Step, agents: L) -> L::Groups {
        if agents.is_empty() {
            return L::Groups::default();
        }
        with_cursor!(
            self,
            step,
            |cells: K| agents.group(cells, &step.keys),
            agents.group::<u8>(&[], &step.keys)
        )
    }
}
