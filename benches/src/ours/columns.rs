//! The workloads' fields as columns, and leaves that are written once for both kinds of closure.

use stateup::{Key, Schema};

/// A key for each of [`Fields`](crate::workload::Fields).
#[derive(Clone, Copy)]
pub struct Keys {
    pub health: Key<f32>,
    pub enemy: Key<f32>,
    pub ammo: Key<f32>,
    pub aim: Key<f32>,
    pub work: Key<f32>,
    pub energy: Key<f32>,
    pub pos: Key<f32>,
    pub goal: Key<f32>,
    pub job: Key<f32>,
    pub score: Key<f32>,
}

impl Keys {
    /// The schema, its keys by name, and the same in the order of the fields.
    pub fn declare() -> (Schema, Self, [Key<f32>; 10]) {
        let mut schema = Schema::new();
        let names =
            ["health", "enemy", "ammo", "aim", "work", "energy", "pos", "goal", "job", "score"];
        let all = names.map(|name| schema.column(name));
        let [health, enemy, ammo, aim, work, energy, pos, goal, job, score] = all;
        (schema, Self { health, enemy, ammo, aim, work, energy, pos, goal, job, score }, all)
    }
}

/// A predicate or action of the kind `$leaves`: `$expression`, or a closure around `$body`.
///
/// In the body each listed column is an `f32` variable, and those after `mut` are written back.
macro_rules! leaf {
    ($Type:ident, $leaves:expr, $keys:expr, $expression:expr, |$($read:ident),* $(; mut $($written:ident),+)?| $body:expr) => {{
        let expression = stateup::$Type::from($expression);
        let Keys { $($read,)* $($($written,)+)? .. } = $keys;
        match $leaves {
            Leaves::Expressions => expression,
            Leaves::Closures => stateup::$Type::new(move |agent| {
                let (result, _written) = {
                    $(let $read = agent[$read];)*
                    $($(let mut $written = agent[$written];)+)?
                    ($body, [$($($written),+)?] as [f32; _])
                };
                let mut _written = _written.into_iter();
                $($(agent[$written] = _written.next().unwrap();)+)?
                result
            }),
            Leaves::BatchClosures => stateup::$Type::batch(move |batch| {
                $(let $read = batch.column($read);)*
                $($(let $written = batch.column_mut($written);)+)?
                batch.decide(move |row| {
                    let (result, _written) = {
                        $(let $read = $read.get(row);)*
                        $($(let mut $written = $written.get(row);)+)?
                        ($body, [$($($written),+)?] as [f32; _])
                    };
                    let mut _written = _written.into_iter();
                    $($($written.set(row, _written.next().unwrap());)+)?
                    result
                })
            }),
        }
    }};
}

pub(super) use leaf;

/// The status of an action that runs until it is `done`.
#[inline(always)]
pub fn until(done: bool) -> stateup::Status {
    if done { stateup::Status::Success } else { stateup::Status::Running }
}
