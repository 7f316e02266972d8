//! The model's decorators. A node whose run ends has its child halted by `Agent::tick`.

use stateup::Status::{self, Failure, Running, Success};
use stateup::{Abort, Remember};

use super::Agent;
use super::board::At;
use crate::case::{Node, Rule};
use crate::script::{Fallible, Host, Num, Test};

impl<'c> Agent<'c> {
    pub(super) fn decorator(
        &mut self,
        node: &'c Node,
        child: &'c Node,
        fresh: bool,
    ) -> Fallible<Status> {
        Ok(match node.rule {
            Rule::Inverter => self.tick(child)?.inverted(),
            Rule::Force { result, immediate } => match self.tick(child)? {
                Running if !immediate => Running,
                _ => result,
            },
            Rule::Repeat { count, ignore_failure, same_tick } => {
                self.repeat(node, count, ignore_failure, same_tick)?
            }
            Rule::Retry(attempts) => self.retry(node, attempts, |_| Ok(0.0))?,
            Rule::Backoff { attempts, base, factor, cap } => {
                self.retry(node, Some(attempts), |agent| agent.backoff(node, base, factor, cap))?
            }
            Rule::UntilFailure { keep_failure } => match self.tick(child)? {
                Failure => Status::from(!keep_failure),
                _ => Running,
            },
            Rule::While { test, most, ignore_failure, fail_on_false } => {
                match self.test(node, &test)? {
                    true => self.repeat(node, most, ignore_failure, false)?,
                    false => Status::from(!fail_on_false),
                }
            }
            Rule::RepeatTicks(ticks) => {
                let (ticks, status) = (self.count(node, &ticks)?, self.tick(child)?);
                let count = &mut self.state(node).run.count;
                *count = if *count >= ticks { 0 } else { *count + 1 };
                if *count == 0 { status } else { Running }
            }
            Rule::Limiter(ticks) => {
                let open = self.count(node, &ticks)? > self.state(node).lasting.count;
                self.state(node).lasting.count += u32::from(open);
                self.tick_if(open, child)?
            }
            Rule::Guard(test) => {
                let open = self.test(node, &test)?;
                self.tick_if(open, child)?
            }
            Rule::Observer(test, abort) => {
                let open = self.observe(node, fresh, &test, abort)?;
                self.tick_if(open, child)?
            }
            Rule::Timeout(duration) => {
                let over = self.has_lasted(node, fresh, &duration)?;
                self.tick_if(!over, child)?
            }
            Rule::Chance(probability) if fresh => {
                let probability =
                    self.number(node, &probability, |it| (0.0..=1.0).contains(&it))?;
                let open = self.draw() < probability;
                self.tick_if(open, child)?
            }
            Rule::Chance(_) => self.tick(child)?,
            Rule::Cooldown { duration, jitter } => self.cooldown(node, duration, jitter)?,
            Rule::RateLimiter(duration) => self.rate_limiter(node, duration)?,
            Rule::Memory(policy) => self.memory(node, policy)?,
            Rule::Debounce(duration) => self.debounce(node, duration)?,
            Rule::AutoReset => {
                let status = self.tick(child)?;
                if status != Running {
                    self.reset(child);
                }
                status
            }
            Rule::After(result, act) => {
                let status = self.tick(child)?;
                if status == result {
                    self.script(node, |host| act.perform(host))?;
                }
                status
            }
            Rule::Subtree(ref subtree) => {
                for &(var, value) in subtree.arguments.iter().filter(|_| fresh) {
                    let value = self.script(node, |host| value.eval(host))?;
                    At(self, child.id).set(var, value);
                }
                self.tick(child)?
            }
            ref other => unreachable!("{other:?} is no decorator"),
        })
    }

    fn tick_if(&mut self, open: bool, child: &'c Node) -> Fallible<Status> {
        if open { self.tick(child) } else { Ok(Failure) }
    }

    /// This tick's limit on rounds.
    fn rounds(&mut self, node: &Node, count: Option<Num>) -> Fallible<u32> {
        count.map_or(Ok(u32::MAX), |count| self.count(node, &count))
    }

    fn repeat(
        &mut self,
        node: &'c Node,
        count: Option<Num>,
        ignore_failure: bool,
        same_tick: bool,
    ) -> Fallible<Status> {
        let rounds = self.rounds(node, count)?;
        while self.state(node).run.count < rounds {
            match self.tick(&node.children[0])? {
                Running => return Ok(Running),
                Failure if !ignore_failure => return Ok(Failure),
                _ => self.state(node).run.count += 1,
            }
            if !same_tick && self.state(node).run.count < rounds {
                return Ok(Running);
            }
        }
        Ok(Success)
    }

    fn retry(
        &mut self,
        node: &'c Node,
        attempts: Option<Num>,
        pause: impl FnOnce(&mut Self) -> Fallible<f64>,
    ) -> Fallible<Status> {
        let attempts = self.rounds(node, attempts)?;
        if self.state(node).run.count >= attempts {
            return Ok(Failure);
        }
        if !self.is_past(self.states[node.id].run.deadline) {
            return Ok(Running);
        }
        let status = self.tick(&node.children[0])?;
        self.state(node).run.count += u32::from(status == Failure);
        if status != Failure || self.state(node).run.count == attempts {
            return Ok(status);
        }
        self.state(node).run.deadline = self.surroundings.now + pause(self)?;
        Ok(Running)
    }

    fn backoff(
        &mut self,
        node: &Node,
        base: Num,
        factor: Option<Num>,
        cap: Option<Num>,
    ) -> Fallible<f64> {
        let base = self.duration(node, &base)?;
        let factor = self.number(node, &factor.unwrap_or(Num::Constant(2.0)), |it| it >= 0.0)?;
        let cap = self.duration(node, &cap.unwrap_or(Num::Constant(f64::INFINITY)))?;
        let growth = factor.powi(self.state(node).run.count as i32 - 1);
        Ok(if growth == 0.0 { 0.0 } else { cap.min(base * growth) })
    }

    /// Whether the child may run.
    fn observe(&mut self, node: &Node, fresh: bool, test: &Test, abort: Abort) -> Fallible<bool> {
        if !fresh && abort == Abort::None {
            return Ok(true);
        }
        let holds = self.test(node, test)?;
        self.state(node).lasting.held = holds;
        Ok(holds || (!fresh && abort == Abort::LowerPriority))
    }

    fn is_resting(&self, node: &Node) -> bool {
        !self.is_past(self.states[node.id].lasting.deadline)
    }

    fn cooldown(&mut self, node: &'c Node, duration: Num, jitter: Option<Num>) -> Fallible<Status> {
        let status = self.tick_if(!self.is_resting(node), &node.children[0])?;
        if status == Success {
            let mut deadline = self.deadline(node, &duration)?;
            if let Some(jitter) = jitter {
                deadline += self.duration(node, &jitter)? * self.draw();
            }
            self.state(node).lasting.deadline = deadline;
        }
        Ok(status)
    }

    /// Keeps `status`, with a deadline `duration` from now.
    fn keep_for(&mut self, node: &Node, status: Status, duration: Num) -> Fallible<()> {
        self.state(node).lasting.deadline = self.deadline(node, &duration)?;
        self.state(node).lasting.result = Some(status);
        Ok(())
    }

    fn rate_limiter(&mut self, node: &'c Node, duration: Num) -> Fallible<Status> {
        if self.is_resting(node) {
            return Ok(self.state(node).lasting.result.unwrap());
        }
        let status = self.tick(&node.children[0])?;
        if status != Running {
            self.keep_for(node, status, duration)?;
        }
        Ok(status)
    }

    fn memory(&mut self, node: &'c Node, policy: Remember) -> Fallible<Status> {
        if let Some(result) = self.state(node).lasting.result {
            return Ok(result);
        }
        let status = self.tick(&node.children[0])?;
        if let (Remember::Success | Remember::Finished, Success)
        | (Remember::Failure | Remember::Finished, Failure) = (policy, status)
        {
            self.state(node).lasting.result = Some(status);
        }
        Ok(status)
    }

    fn debounce(&mut self, node: &'c Node, duration: Num) -> Fallible<Status> {
        let status = self.tick(&node.children[0])?;
        if status == Running {
            self.state(node).lasting.result = None;
        } else if self.state(node).lasting.result != Some(status) {
            self.keep_for(node, status, duration)?;
        }
        Ok(if self.is_resting(node) { Running } else { status })
    }
}
