//! The model's composites. A node whose run ends has its children halted by `Agent::tick`.

use stateup::Abort;
use stateup::Status::{self, Failure, Running, Success};

use super::{Agent, mix, unit};
use crate::case::{Node, Rule};
use crate::script::{Fallible, Num};

impl<'c> Agent<'c> {
    pub(super) fn series(&mut self, node: &'c Node, go_on: Status) -> Fallible<Status> {
        while let Some(child) = node.children.get(self.state(node).run.child) {
            let status = self.tick(child)?;
            if status != go_on {
                return Ok(status);
            }
            self.state(node).run.child += 1;
        }
        Ok(go_on)
    }

    pub(super) fn sticky(&mut self, node: &'c Node, go_on: Status) -> Fallible<Status> {
        self.state(node).run.child = self.state(node).lasting.child;
        let result = self.series(node, go_on);
        let state = self.state(node);
        state.lasting.child = state.run.child % node.children.len().max(1);
        result
    }

    pub(super) fn one_shot(&mut self, node: &'c Node) -> Fallible<Status> {
        for child in &node.children {
            if !self.state(child).spent {
                let status = self.tick(child)?;
                self.state(child).spent = status != Running;
                if status != Success {
                    return Ok(status);
                }
            }
        }
        Ok(Success)
    }

    pub(super) fn reactive(&mut self, node: &'c Node, go_on: Status) -> Fallible<Status> {
        for (position, child) in node.children.iter().enumerate() {
            self.reacting.push((node, position));
            let result = self.tick(child);
            self.reacting.pop();
            let status = result?;
            if status != go_on {
                node.children[position + 1..].iter().for_each(|later| self.halt(later));
                return Ok(status);
            }
        }
        Ok(go_on)
    }

    /// An observer's test depends on its keys alone, so testing on every tick gives what testing
    /// after each write must.
    pub(super) fn observing(&mut self, node: &'c Node) -> Fallible<Status> {
        for child in &node.children[..self.state(node).run.child] {
            if let Rule::Observer(test, Abort::LowerPriority | Abort::Both) = &child.rule {
                let holds = self.test(child, test)?;
                let held = std::mem::replace(&mut self.state(child).lasting.held, holds);
                if holds && !held {
                    self.halt_children(node);
                    self.state(node).run.child = 0;
                    break;
                }
            }
        }
        self.series(node, Failure)
    }

    /// The order is a Fisher-Yates shuffle, drawn one child at a time.
    pub(super) fn shuffled(
        &mut self,
        node: &'c Node,
        fresh: bool,
        go_on: Status,
    ) -> Fallible<Status> {
        let count = node.children.len();
        if fresh {
            self.state(node).run.order = (0..count).collect();
        }
        let mut resuming = !fresh;
        for place in self.state(node).run.child..count {
            if !std::mem::take(&mut resuming) {
                let drawn = place + (self.draw() * (count - place) as f64) as usize;
                self.state(node).run.order.swap(place, drawn);
            }
            self.state(node).run.child = place;
            let status = self.tick(&node.children[self.states[node.id].run.order[place]])?;
            if status != go_on {
                return Ok(status);
            }
        }
        Ok(go_on)
    }

    fn tick_picked(&mut self, node: &'c Node) -> Fallible<Status> {
        node.children.get(self.state(node).run.child).map_or(Ok(Failure), |child| self.tick(child))
    }

    /// Halts any other child first.
    pub(super) fn switch_to(&mut self, node: &'c Node, position: usize) -> Fallible<Status> {
        if std::mem::replace(&mut self.state(node).run.child, position) != position {
            self.halt_children(node);
        }
        self.tick_picked(node)
    }

    pub(super) fn random(
        &mut self,
        node: &'c Node,
        fresh: bool,
        seed: Option<u64>,
    ) -> Fallible<Status> {
        if fresh && !node.children.is_empty() {
            let picks = self.state(node).lasting.count;
            let draw = match seed {
                Some(seed) => unit(mix(mix(seed, self.number as u64), picks.into())),
                None => self.draw(),
            };
            self.state(node).lasting.count += 1;
            self.state(node).run.child = (draw * node.children.len() as f64) as usize;
        }
        self.tick_picked(node)
    }

    pub(super) fn weighted(
        &mut self,
        node: &'c Node,
        fresh: bool,
        by_probability: bool,
    ) -> Fallible<Status> {
        if fresh {
            let valid = |share: f64| share >= 0.0 && (share <= 1.0 || !by_probability);
            let (mut total, mut ends) = (0.0, Vec::new());
            for child in &node.children {
                total +=
                    self.number(child, &child.modifier.unwrap_or(Num::Constant(1.0)), valid)?;
                ends.push(total);
            }
            if total == 0.0 {
                return Ok(Failure);
            }
            let target = self.draw() * total;
            self.state(node).run.child = ends.partition_point(|&end| end <= target);
        }
        self.tick_picked(node)
    }

    pub(super) fn utility(
        &mut self,
        node: &'c Node,
        scoring: bool,
        inertia: Option<Num>,
    ) -> Fallible<Status> {
        if !scoring || node.children.is_empty() {
            return self.tick_picked(node);
        }
        let inertia = self.number(node, &inertia.unwrap_or(Num::Constant(0.0)), f64::is_finite)?;
        let mut best: Option<(usize, f64)> = None;
        for (position, child) in node.children.iter().enumerate() {
            let score =
                self.number(child, &child.modifier.unwrap_or(Num::Constant(0.0)), |_| true)?;
            let score = if self.state(child).running { score + inertia } else { score };
            if !score.is_nan() && best.is_none_or(|(_, top)| score > top) {
                best = Some((position, score));
            }
        }
        self.switch_to(node, best.map_or(0, |(position, _)| position))
    }

    pub(super) fn parallel(
        &mut self,
        node: &'c Node,
        forget: bool,
        threaded: bool,
    ) -> Fallible<()> {
        if forget {
            node.children.iter().for_each(|child| self.state(child).kept = None);
        }
        let is_due = |child: &&Node| self.states[child.id].kept.is_none_or(|it| it == Running);
        let due: Vec<_> = node.children.iter().filter(is_due).collect();
        for child in &due {
            if let (Rule::Job(job), true) = (&child.rule, threaded) {
                self.state(child).prepared = Some(self.prepare(child, job));
            }
        }
        for child in due {
            self.state(child).kept = Some(self.tick(child)?);
        }
        Ok(())
    }

    /// A parallel's result. Each threshold is read only when it is needed.
    pub(super) fn tally(
        &mut self,
        node: &Node,
        [successes, failures]: [Option<Num>; 2],
        retick: bool,
    ) -> Fallible<Status> {
        let all = node.children.len() as f64;
        let [succeeded, failed] = [Success, Failure].map(|status| {
            node.children.iter().filter(|it| self.states[it.id].kept == Some(status)).count() as f64
        });
        let valid = |count: f64| count.fract() == 0.0 && (1.0..=all).contains(&count);
        let mut read =
            |count: Option<Num>| count.map_or(Ok(all), |it| self.number(node, &it, valid));
        let needed = read(successes)?;
        if succeeded >= needed {
            return Ok(Success);
        }
        let unreachable = !retick && all - failed < needed;
        Ok(if unreachable || failed >= read(failures)? { Failure } else { Running })
    }

    pub(super) fn connective(
        &mut self,
        node: &'c Node,
        holds: fn(bool, bool) -> bool,
    ) -> Fallible<Status> {
        if self.state(node).run.child == 0 {
            let first = self.tick(&node.children[0])?;
            if first == Running {
                return Ok(Running);
            }
            self.state(node).run.first_succeeded = first == Success;
            self.state(node).run.child = 1;
        }
        Ok(match self.tick(&node.children[1])? {
            Running => Running,
            second => holds(self.state(node).run.first_succeeded, second == Success).into(),
        })
    }

    pub(super) fn implication(&mut self, node: &'c Node) -> Fallible<Status> {
        let first = self.tick(&node.children[0])?;
        self.halt_children(node);
        let second = self.tick(&node.children[1])?;
        Ok((first != Success || second == Success).into())
    }
}
