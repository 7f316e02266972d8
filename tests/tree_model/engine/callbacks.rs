//! Scripts as the engine's closures, batches, tasks, generators and futures.

use std::sync::{Arc, Mutex};

use stateup::{
    Action, Agent, Batch, BoxError, Composite, Key, Next, Number, Predicate, Row, Schema, Status,
    Task,
};

use crate::script::{
    Act, Assign, Broken, Call, Ending, Errand, Fallible, Form, GLOBAL, HookState, Hooks, Host,
    LOOSE, NAMES, Num, Test, Var,
};

/// What all callbacks of one run share.
pub struct Rig {
    pub schema: Schema,
    /// `None` for what has no column.
    pub keys: [Option<Key<i32>>; NAMES.len()],
    /// By spawn number.
    pub calls: Vec<Mutex<Vec<(usize, Call)>>>,
    #[cfg(feature = "async")]
    pub token: stateup::CancelToken,
}

impl Rig {
    pub fn new(open: bool, agents: usize) -> Arc<Self> {
        let mut schema = if open { Schema::new().open() } else { Schema::new() };
        let keys = std::array::from_fn(|var| {
            (var != GLOBAL && !(open && var == LOOSE)).then(|| schema.column(NAMES[var]))
        });
        Arc::new(Self {
            schema,
            keys,
            calls: (0..agents).map(|_| Mutex::default()).collect(),
            #[cfg(feature = "async")]
            token: stateup::CancelToken::new(),
        })
    }
}

/// Panics without a message on the terminal.
pub fn or_panic<T>(result: Fallible<T>) -> T {
    result.unwrap_or_else(|Broken| std::panic::resume_unwind(Box::new("broken")))
}

/// One node of one run.
#[derive(Clone)]
pub struct Site {
    pub rig: Arc<Rig>,
    pub node: usize,
}

impl Site {
    fn log(&self, agent: u64, call: Call) {
        self.rig.calls[agent as usize].lock().unwrap().push((self.node, call));
    }

    pub fn host<'a, 'r>(&'a self, agent: &'a mut Agent<'r>, form: Form) -> OneAgent<'a, 'r> {
        OneAgent { site: self, agent, by_name: form == Form::Named }
    }

    /// Runs a script for one agent, and faults in the way of `form`.
    pub fn run<T>(
        &self,
        agent: &mut Agent<'_>,
        form: Form,
        script: impl FnOnce(&mut dyn Host) -> Fallible<T>,
    ) -> Result<T, BoxError> {
        match script(&mut self.host(agent, form)) {
            result if form == Form::Named => Ok(or_panic(result)),
            result => result.map_err(|Broken| "broken".into()),
        }
    }

    /// Runs a script for each agent of a batch, even after it has faulted for one.
    fn run_rows<T>(
        &self,
        batch: &mut Batch<'_, '_>,
        script: &dyn Fn(&mut dyn Host) -> Fallible<T>,
    ) -> Result<std::vec::IntoIter<T>, BoxError> {
        let results: Vec<_> =
            batch.rows().map(|row| script(&mut OneRow { site: self, batch, row })).collect();
        let values: Fallible<Vec<T>> = results.into_iter().collect();
        values.map(Vec::into_iter).map_err(|Broken| "outage".into())
    }

    pub fn predicate(&self, test: Test) -> Predicate {
        let site = self.clone();
        match test.form {
            Form::Expr => test.source().into(),
            Form::Keyed | Form::Named => {
                Predicate::new(move |agent| site.run(agent, test.form, |host| test.holds(host)))
            }
            Form::Batch | Form::FailingBatch => Predicate::batch(move |batch| {
                let mut truths = site.run_rows(batch, &|host| test.holds(host))?;
                Ok::<_, BoxError>(batch.decide(|_| truths.next().unwrap()))
            }),
        }
    }

    pub fn action(&self, act: Act) -> Action {
        let site = self.clone();
        let perform =
            move |agent: &mut Agent<'_>| site.run(agent, act.form, |host| act.perform(host));
        match (act.form, act.verdict) {
            (Form::Expr, None) => act.source().into(),
            (Form::Expr, Some(verdict)) => {
                let done = format!("{} < {}", verdict.value.source(), verdict.success_below);
                Action::until(&act.source(), &done)
            }
            (Form::Keyed | Form::Named, None) => Action::new(move |agent| perform(agent).map(drop)),
            (Form::Keyed | Form::Named, Some(_)) => Action::new(perform),
            (Form::Batch | Form::FailingBatch, _) => {
                let site = self.clone();
                Action::batch(move |batch| {
                    site.run_rows(batch, &|host| act.form.enter(host, Call::Act))?;
                    act.assign.map(|assign| site.assign_rows(batch, assign)).transpose()?;
                    let mut statuses = site.run_rows(batch, &|host| act.status(host))?;
                    Ok::<_, BoxError>(batch.decide(|_| statuses.next().unwrap()))
                })
            }
        }
    }

    fn assign_rows(
        &self,
        batch: &mut Batch<'_, '_>,
        Assign(var, value): Assign,
    ) -> Result<(), BoxError> {
        let values = batch.rows().zip(self.run_rows(batch, &|host| value.eval(host))?);
        match self.rig.keys[var] {
            Some(key) => {
                let column = batch.column_mut(key);
                values.for_each(|(row, value)| column.set(row, value));
            }
            None => values
                .for_each(|(row, value)| batch.with_agent(row, |it| it.set(NAMES[var], value))),
        }
        Ok(())
    }

    pub fn number(&self, number: Num) -> Number {
        let site = self.clone();
        match number {
            Num::Constant(value) => value.into(),
            Num::Computed(formula) if formula.form == Form::Expr => formula.source().into(),
            Num::Computed(formula) => Number::new(move |agent| {
                or_panic(formula.eval(&mut site.host(agent, formula.form)))
            }),
        }
    }

    pub fn begin(&self, agent: &mut Agent<'_>, errand: Errand) -> Underway {
        let pauses = or_panic(errand.start(&mut self.host(agent, Form::Keyed)));
        Underway { site: self.clone(), agent: agent.spawn_number(), pauses, ending: errand.ending }
    }
}

pub struct OneAgent<'a, 'r> {
    site: &'a Site,
    agent: &'a mut Agent<'r>,
    by_name: bool,
}

impl Host for OneAgent<'_, '_> {
    fn get(&mut self, var: Var) -> i32 {
        match self.site.rig.keys[var] {
            Some(key) if !self.by_name => self.agent[key],
            _ => self.agent.require(NAMES[var]).unwrap(),
        }
    }

    fn set(&mut self, var: Var, value: i32) {
        match self.site.rig.keys[var] {
            Some(key) if !self.by_name => self.agent[key] = value,
            _ => self.agent.set(NAMES[var], value),
        }
    }

    fn random(&mut self) -> f64 {
        self.agent.random()
    }

    fn dt(&self) -> f64 {
        self.agent.dt()
    }

    fn log(&mut self, call: Call) {
        self.site.log(self.agent.spawn_number(), call);
    }
}

struct OneRow<'a, 'b, 't> {
    site: &'a Site,
    batch: &'a mut Batch<'b, 't>,
    row: Row<'b>,
}

impl Host for OneRow<'_, '_, '_> {
    fn get(&mut self, var: Var) -> i32 {
        match self.site.rig.keys[var] {
            Some(key) => self.batch.column(key).get(self.row),
            None => self.batch.with_agent(self.row, |agent| agent.require(NAMES[var]).unwrap()),
        }
    }

    fn set(&mut self, _: Var, _: i32) {
        unreachable!("a batch writes a whole column at once");
    }

    fn random(&mut self) -> f64 {
        self.batch.random(self.row)
    }

    fn dt(&self) -> f64 {
        self.batch.dt(self.row)
    }

    fn log(&mut self, call: Call) {
        self.site.log(self.batch.with_agent(self.row, |agent| agent.spawn_number()), call);
    }
}

pub struct Hooked(pub Site, pub Hooks);

/// The hooks that tasks and composites have in common.
macro_rules! lifecycle {
    () => {
        type State = HookState;

        fn start(&self, state: &mut HookState, agent: &mut Agent<'_>) -> Result<(), BoxError> {
            self.0.run(agent, self.1.act.form, |host| self.1.start(state, host))
        }

        fn finish(
            &self,
            state: &mut HookState,
            agent: &mut Agent<'_>,
            status: Status,
        ) -> Result<(), BoxError> {
            self.0.run(agent, self.1.act.form, |host| self.1.finish(state, host, status))
        }

        fn halt(&self, state: &mut HookState, agent: &mut Agent<'_>) -> Result<(), BoxError> {
            self.0.run(agent, self.1.act.form, |host| self.1.halt(state, host))
        }

        fn reset(&self, state: &mut HookState, agent: &mut Agent<'_>) -> Result<(), BoxError> {
            self.0.run(agent, self.1.act.form, |host| self.1.reset(state, host))
        }
    };
}

impl Task for Hooked {
    lifecycle!();

    fn tick(&self, state: &mut HookState, agent: &mut Agent<'_>) -> Result<Status, BoxError> {
        match self.next(state, agent, None)? {
            Next::Return(status) => Ok(status),
            other => unreachable!("a task has no child to {other:?}"),
        }
    }
}

impl Composite for Hooked {
    lifecycle!();

    fn next(
        &self,
        state: &mut HookState,
        agent: &mut Agent<'_>,
        last: Option<(usize, Status)>,
    ) -> Result<Next, BoxError> {
        self.0.run(agent, self.1.act.form, |host| self.1.next(state, host, last))
    }
}

/// An errand that has started. It is a generator.
pub struct Underway {
    site: Site,
    agent: u64,
    pauses: i32,
    ending: Ending,
}

impl Iterator for Underway {
    type Item = Status;

    fn next(&mut self) -> Option<Status> {
        self.pauses -= 1;
        match self.ending {
            _ if self.pauses >= 0 => Some(Status::Running),
            Ending::Succeed => Some(Status::Success),
            Ending::Fail => Some(Status::Failure),
            Ending::GiveUp => None,
            Ending::Panic => or_panic(Err(Broken)),
        }
    }
}

impl Drop for Underway {
    fn drop(&mut self) {
        self.site.log(self.agent, Call::Drop);
    }
}

/// A future that gives `convert` of the errand's result, and keeps the errand until it is dropped.
#[cfg(feature = "async")]
pub fn future<T>(
    mut errand: Underway,
    convert: fn(Status) -> T,
) -> impl Future<Output = Result<T, BoxError>> {
    use std::task::Poll;
    std::future::poll_fn(move |_| match errand.next() {
        Some(Status::Running) => Poll::Pending,
        ending => Poll::Ready(ending.map(convert).ok_or_else(|| "gave up".into())),
    })
}
