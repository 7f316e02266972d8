//! The model's blackboard: which slot each name stands for at each node.

use super::Agent;
use crate::case::{Node, Rule, Use};
use crate::script::{Call, GLOBAL, Host, Var};

type Scope = [usize; GLOBAL];

/// The first slots are the agent's own variables.
pub struct Names {
    /// By node id.
    scopes: Vec<Scope>,
    /// For each slot, the one that is read until it has been written.
    parents: Vec<Option<usize>>,
}

impl Names {
    pub fn of(root: &Node) -> Self {
        let nodes = root.all().iter().map(|node| node.id + 1).max().unwrap();
        let outermost = std::array::from_fn(|var| var);
        let mut names = Self { scopes: vec![outermost; nodes], parents: vec![None; GLOBAL] };
        names.resolve(root, outermost);
        names
    }

    pub fn nodes(&self) -> usize {
        self.scopes.len()
    }

    pub fn slots(&self) -> usize {
        self.parents.len()
    }

    fn resolve(&mut self, node: &Node, mut scope: Scope) {
        self.scopes[node.id] = scope;
        if let Rule::Subtree(subtree) = &node.rule {
            scope = std::array::from_fn(|var| self.slot_within(subtree, &scope, var));
        }
        node.children.iter().for_each(|child| self.resolve(child, scope));
    }

    fn slot_within(&mut self, subtree: &Use, outer: &Scope, var: Var) -> usize {
        if let Some(&(_, target)) = subtree.remaps.iter().find(|it| it.0 == var) {
            return outer[target];
        }
        let is_argument = subtree.arguments.iter().any(|it| it.0 == var);
        let is_shared = subtree.remaps.iter().any(|it| outer[it.1] == outer[var]);
        if !is_argument && (is_shared || !subtree.scoped) {
            return outer[var];
        }
        self.parents.push((!is_argument).then_some(outer[var]));
        self.parents.len() - 1
    }
}

/// An agent at the node with this id.
pub struct At<'a, 'c>(pub(super) &'a mut Agent<'c>, pub usize);

impl Host for At<'_, '_> {
    fn get(&mut self, var: Var) -> i32 {
        let Self(agent, node) = self;
        if var == GLOBAL {
            return agent.surroundings.global;
        }
        let nearest = Some(agent.names.scopes[*node][var]);
        let mut outwards = std::iter::successors(nearest, |&slot| agent.names.parents[slot]);
        outwards.find_map(|slot| agent.slots[slot]).unwrap_or(0)
    }

    fn set(&mut self, var: Var, value: i32) {
        self.0.slots[self.0.names.scopes[self.1][var]] = Some(value);
    }

    fn random(&mut self) -> f64 {
        self.0.draw()
    }

    fn dt(&self) -> f64 {
        self.0.surroundings.dt
    }

    fn log(&mut self, call: Call) {
        self.0.seen.calls.push((self.1, call));
    }
}
