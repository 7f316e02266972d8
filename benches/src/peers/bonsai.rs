//! `guard` and `town` on bonsai-bt: a tree per agent, with an enum for its leaves.

use bonsai_bt::Behavior::{self, Action, Select, Sequence};
use bonsai_bt::{BT, Event, Status, UpdateArgs};

use super::crowd::Agent;
use super::leaves::{self, JOBS, STEPS};
use crate::workload::Fields;

/// The leaves of one workload.
pub trait Leaf: Copy + Send {
    /// The tree that they form.
    fn tree() -> Behavior<Self>;
    /// Runs this leaf for one frame.
    fn run(self, f: &mut Fields) -> Status;
}

/// An agent whose blackboard is its fields.
pub struct Bonsai<L>(BT<L, Fields>);

impl<L: Leaf> Agent for Bonsai<L> {
    fn new(fields: Fields) -> Self {
        Self(BT::new(L::tree(), fields))
    }

    fn fields(&self) -> &Fields {
        self.0.blackboard()
    }

    fn fields_mut(&mut self) -> &mut Fields {
        self.0.blackboard_mut()
    }

    #[inline(always)]
    fn tick(&mut self) {
        let event = Event::from(UpdateArgs { dt: 1.0 });
        self.0.tick(&event, &mut |args, f| (args.action.run(f), args.dt));
        // A `While` around the tree would start it again within the same frame.
        if self.0.is_finished() {
            self.0.reset_bt();
        }
    }
}

fn check(holds: bool) -> Status {
    if holds { Status::Success } else { Status::Failure }
}

fn until(finished: bool) -> Status {
    if finished { Status::Success } else { Status::Running }
}

fn instant(action: impl FnOnce(&mut Fields), f: &mut Fields) -> Status {
    action(f);
    Status::Success
}

/// The leaves of `guard`.
///
/// bonsai-bt's reactive composites rebuild their children on every tick, so the sequences below
/// them forget their place and the run ends in a checksum of its own.
#[derive(Clone, Copy)]
pub enum Guard {
    IsHurt,
    Retreat,
    SeesEnemy,
    HasAmmo,
    Aim,
    Shoot,
    IsCornered,
    Strike,
    Reload,
    IsTired,
    Rest,
    Pick,
    Walk,
    Look,
}

impl Leaf for Guard {
    fn tree() -> Behavior<Self> {
        let sequence = |leaves: &[Self]| Sequence(leaves.iter().copied().map(Action).collect());
        let fight = Select(vec![
            sequence(&[Self::HasAmmo, Self::Aim, Self::Shoot]),
            sequence(&[Self::IsCornered, Self::Strike]),
            Action(Self::Reload),
        ]);
        Select(vec![
            sequence(&[Self::IsHurt, Self::Retreat]).memory(false),
            Sequence(vec![Action(Self::SeesEnemy), fight]).memory(false),
            sequence(&[Self::IsTired, Self::Rest]),
            sequence(&[Self::Pick, Self::Walk, Self::Look]),
        ])
        .memory(false)
    }

    #[inline]
    fn run(self, f: &mut Fields) -> Status {
        match self {
            Self::IsHurt => check(f.health < 25.0),
            Self::Retreat => until(leaves::retreat(f)),
            Self::SeesEnemy => check(f.enemy < 12.0),
            Self::HasAmmo => check(f.ammo > 0.0),
            Self::Aim => until(leaves::aim(f)),
            Self::Shoot => instant(leaves::shoot, f),
            Self::IsCornered => check(f.enemy < 3.0),
            Self::Strike => instant(leaves::strike, f),
            Self::Reload => until(leaves::reload(f)),
            Self::IsTired => check(f.energy < 20.0),
            Self::Rest => until(leaves::rest(f)),
            Self::Pick => instant(leaves::pick, f),
            Self::Walk => until(leaves::walk(f)),
            Self::Look => until(leaves::look(f)),
        }
    }
}

/// The leaves of `town`.
#[derive(Clone, Copy)]
pub enum Town {
    HasJob(u8),
    Labour { job: u8, step: u8 },
    NextJob,
}

impl Leaf for Town {
    fn tree() -> Behavior<Self> {
        let routine = |job| {
            let steps = (0..STEPS).map(|step| Self::Labour { job, step });
            let leaves = [Self::HasJob(job)].into_iter().chain(steps).chain([Self::NextJob]);
            Sequence(leaves.map(Action).collect())
        };
        Select((0..JOBS).map(routine).collect())
    }

    #[inline]
    fn run(self, f: &mut Fields) -> Status {
        match self {
            Self::HasJob(job) => check(f.job == f32::from(job)),
            Self::Labour { job, step } => until(leaves::labour(f, job, step)),
            Self::NextJob => instant(leaves::next_job, f),
        }
    }
}
