//! Reading and writing a node's cursor.

use crate::lanes::Lanes;
use crate::tree::plan::{Step, key};
use crate::tree::run::Run;

impl Run<'_, '_> {
    #[inline(always)]
    pub fn point<L: Lanes>(&self, step: &Step, agents: &L, key: u16) {
        step.cursor.point(&self.stage.window, agents, key);
    }

    /// Points each agent at the child whose position is its pick.
    pub fn point_at_picks<L: Lanes>(&self, step: &Step, agents: &L) {
        step.cursor.point_each(&self.stage.window, agents, self.picked());
    }

    /// Moves out the agents whose pick is the child that they are in.
    pub fn extract_staying<L: Lanes>(&self, step: &Step, agents: &mut L) -> L {
        step.cursor.extract_each(&self.stage.window, agents, self.picked())
    }

    fn picked(&self) -> impl Fn(usize) -> u16 {
        let picks = &*self.stage.env.scratch.picks;
        move |row| key(picks[row].get().into())
    }

    #[inline]
    pub fn extract_by_cursor<L: Lanes>(
        &self,
        step: &Step,
        agents: &mut L,
        test: impl Fn(u16) -> bool,
    ) -> L {
        step.cursor.extract(&self.stage.window, &step.keys, agents, test)
    }

    /// Moves out the agents whose cursor is `key`.
    #[inline(always)]
    pub fn extract_at<L: Lanes>(&self, step: &Step, agents: &mut L, key: u16) -> L {
        step.cursor.extract_at(&self.stage.window, &step.keys, agents, key)
    }

    #[inline(always)]
    pub fn by_cursor<L: Lanes>(&self, step: &Step, agents: L) -> L::Groups {
        step.cursor.group(&self.stage.window, &step.keys, agents)
    }
}
