//! The workloads with no library: a struct per agent, `if` and `match`.

use super::crowd::Agent;
use super::leaves::{self, JOBS, STEPS};
use crate::workload::Fields;

/// An agent's place in its logic. The default is where it starts.
pub trait Logic: Copy + Default + Send {
    /// Runs one frame and returns the place for the next.
    fn tick(self, f: &mut Fields) -> Self;
}

/// An agent of 44 bytes: its fields and its place.
pub struct HandWritten<L> {
    fields: Fields,
    place: L,
}

impl<L: Logic> Agent for HandWritten<L> {
    fn new(fields: Fields) -> Self {
        Self { fields, place: L::default() }
    }

    fn fields(&self) -> &Fields {
        &self.fields
    }

    fn fields_mut(&mut self) -> &mut Fields {
        &mut self.fields
    }

    #[inline(always)]
    fn tick(&mut self) {
        self.place = self.place.tick(&mut self.fields);
    }
}

/// `guard`, as the action to resume.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Guard {
    /// Nothing to resume.
    #[default]
    Free,
    /// About to shoot.
    Aiming,
    /// Out of ammunition.
    Reloading,
    /// Out of energy.
    Resting,
    /// On the way to the goal.
    Walking,
    /// At the goal.
    Looking,
}

impl Logic for Guard {
    #[inline(always)]
    fn tick(self, f: &mut Fields) -> Self {
        if f.health < 25.0 {
            leaves::retreat(f);
            Self::Free
        } else if f.enemy < 12.0 {
            self.fight(f)
        } else if self == Self::Resting || f.energy < 20.0 {
            Self::Resting.until(leaves::rest(f))
        } else {
            self.patrol(f)
        }
    }
}

impl Guard {
    #[inline(always)]
    fn fight(self, f: &mut Fields) -> Self {
        // Only shooting and reloading change `ammo`, so it is positive all through aiming and
        // zero all through reloading.
        if f.ammo > 0.0 {
            let aimed = leaves::aim(f);
            if aimed {
                leaves::shoot(f);
            }
            Self::Aiming.until(aimed)
        } else if self != Self::Reloading && f.enemy < 3.0 {
            leaves::strike(f);
            Self::Free
        } else {
            Self::Reloading.until(leaves::reload(f))
        }
    }

    #[inline(always)]
    fn patrol(self, f: &mut Fields) -> Self {
        if self != Self::Looking {
            if self != Self::Walking {
                leaves::pick(f);
            }
            if !leaves::walk(f) {
                return Self::Walking;
            }
        }
        Self::Looking.until(leaves::look(f))
    }

    #[inline(always)]
    fn until(self, finished: bool) -> Self {
        if finished { Self::Free } else { self }
    }
}

/// `town` with a match arm for each of its 192 leaves, as in a game whose leaves all differ.
#[derive(Clone, Copy)]
pub struct DirectTown {
    /// `job * STEPS + step`, or one past the last leaf between jobs.
    leaf: u8,
}

const BETWEEN_JOBS: u8 = JOBS * STEPS;

impl Default for DirectTown {
    fn default() -> Self {
        Self { leaf: BETWEEN_JOBS }
    }
}

impl Logic for DirectTown {
    #[inline(always)]
    fn tick(self, f: &mut Fields) -> Self {
        let leaf = match self.leaf {
            BETWEEN_JOBS => f.job as u8 * STEPS,
            running => running,
        };
        macro_rules! match_leaf {
            ($($leaf:literal)*) => {
                match leaf {
                    $($leaf => Self::resume::<$leaf>(f),)*
                    _ => Self::default(),
                }
            };
        }
        match_leaf! {
              0   1   2   3   4   5   6   7   8   9  10  11
             12  13  14  15  16  17  18  19  20  21  22  23
             24  25  26  27  28  29  30  31  32  33  34  35
             36  37  38  39  40  41  42  43  44  45  46  47
             48  49  50  51  52  53  54  55  56  57  58  59
             60  61  62  63  64  65  66  67  68  69  70  71
             72  73  74  75  76  77  78  79  80  81  82  83
             84  85  86  87  88  89  90  91  92  93  94  95
             96  97  98  99 100 101 102 103 104 105 106 107
            108 109 110 111 112 113 114 115 116 117 118 119
            120 121 122 123 124 125 126 127 128 129 130 131
            132 133 134 135 136 137 138 139 140 141 142 143
            144 145 146 147 148 149 150 151 152 153 154 155
            156 157 158 159 160 161 162 163 164 165 166 167
            168 169 170 171 172 173 174 175 176 177 178 179
            180 181 182 183 184 185 186 187 188 189 190 191
        }
    }
}

impl DirectTown {
    #[inline(always)]
    fn resume<const LEAF: u8>(f: &mut Fields) -> Self {
        let (job, step) = (LEAF / STEPS, LEAF % STEPS);
        if !leaves::labour(f, job, step) {
            Self { leaf: LEAF }
        } else if step + 1 < STEPS {
            // No step finishes in its first frame.
            leaves::labour(f, job, step + 1);
            Self { leaf: LEAF + 1 }
        } else {
            leaves::next_job(f);
            Self::default()
        }
    }
}

/// `town` as most people would write it: one body, a computed effort and ordinary branches.
#[derive(Clone, Copy, Default)]
pub struct PlainTown {
    step: u8,
}

impl Logic for PlainTown {
    #[inline(always)]
    fn tick(self, f: &mut Fields) -> Self {
        let job = f.job as u8;
        if !leaves::labour(f, job, self.step) {
            self
        } else if self.step + 1 < STEPS {
            leaves::labour(f, job, self.step + 1);
            Self { step: self.step + 1 }
        } else {
            leaves::next_job(f);
            Self::default()
        }
    }
}

/// `town` folded into tables, which is possible only because one formula gives all its leaves.
#[derive(Clone, Copy, Default)]
pub struct FoldedTown {
    step: u8,
}

/// What a frame of a step does. A table of these replaces a branch that is hard to predict.
struct StepEffect {
    work_kept: f32,
    work_added: f32,
    points: f32,
    next_step: u8,
    ends_job: bool,
}

impl StepEffect {
    const fn of(step: u8, finished: bool) -> Self {
        let ends_job = finished && step + 1 == STEPS;
        let starts_next = finished && !ends_job;
        Self {
            work_kept: !finished as u8 as f32,
            work_added: !ends_job as u8 as f32,
            points: (step + 1 + starts_next as u8 * (step + 2)) as f32,
            next_step: (step + finished as u8) % STEPS,
            ends_job,
        }
    }
}

/// Indexed by step, then by whether the step finishes.
static EFFECTS: [[StepEffect; 2]; STEPS as usize] = {
    const fn both(step: u8) -> [StepEffect; 2] {
        [StepEffect::of(step, false), StepEffect::of(step, true)]
    }
    [both(0), both(1), both(2), both(3), both(4), both(5)]
};

/// Indexed by `job + step`, on which alone the effort depends.
static EFFORTS: [f32; 256] = {
    let mut efforts = [0.0; 256];
    let mut sum = 0;
    while sum < JOBS + STEPS {
        efforts[sum as usize] = leaves::effort(sum, 0);
        sum += 1;
    }
    efforts
};

impl Logic for FoldedTown {
    #[inline(always)]
    fn tick(self, f: &mut Fields) -> Self {
        // Adding 2^23 leaves a small whole number in the low bits, without the clamping of `as`.
        let job = (f.job + 8_388_608.0).to_bits() as u8;
        let finished = f.work >= EFFORTS[usize::from(job + self.step)];
        let effect = &EFFECTS[usize::from(self.step)][usize::from(finished)];
        f.work = f.work * effect.work_kept + effect.work_added;
        f.score += effect.points;
        if effect.ends_job {
            leaves::next_job(f);
        }
        Self { step: effect.next_step }
    }
}

/// `sentry`, as its innermost state.
#[derive(Clone, Copy, Default)]
pub enum Sentry {
    /// `active/calm/idle`
    #[default]
    Idle,
    /// `active/calm/patrol`
    Patrol,
    /// `active/combat/approach`
    Approach,
    /// `active/combat/attack`
    Attack,
    /// `active/combat/reload`
    Reload,
    /// `down/flee`
    Flee,
    /// `down/heal`
    Heal,
}

impl Logic for Sentry {
    #[inline(always)]
    fn tick(self, f: &mut Fields) -> Self {
        match self {
            Self::Idle => {
                f.energy += 5.0;
                if f.energy >= 60.0 {
                    f.goal += 1.0;
                    Self::Patrol
                } else {
                    self.poll_calm(f)
                }
            }
            Self::Patrol => {
                f.pos += 1.0;
                f.energy -= 1.0;
                if f.energy < 20.0 { Self::Idle } else { self.poll_calm(f) }
            }
            Self::Approach => {
                f.pos += 2.0;
                if f.ammo == 0.0 {
                    Self::Reload
                } else if f.enemy < 8.0 {
                    Self::Attack
                } else {
                    Self::leave_combat(f).unwrap_or(self)
                }
            }
            Self::Attack => {
                f.ammo -= 1.0;
                f.score += 1.0;
                let next = if f.ammo == 0.0 {
                    Some(Self::Reload)
                } else if f.enemy >= 8.0 {
                    Some(Self::Approach)
                } else {
                    Self::leave_combat(f)
                };
                if next.is_some() {
                    f.goal += 2.0;
                }
                next.unwrap_or(self)
            }
            Self::Reload => {
                f.ammo += 2.0;
                if f.ammo >= 6.0 { Self::Approach } else { Self::leave_combat(f).unwrap_or(self) }
            }
            Self::Flee => {
                f.pos -= 2.0;
                if f.enemy >= 20.0 { Self::Heal } else { self }
            }
            Self::Heal => {
                f.health += 4.0;
                if f.health >= 60.0 {
                    Self::Idle
                } else if f.enemy < 8.0 {
                    Self::Flee
                } else {
                    self
                }
            }
        }
    }
}

impl Sentry {
    #[inline(always)]
    fn poll_calm(self, f: &mut Fields) -> Self {
        if f.enemy < 12.0 {
            f.aim += 1.0;
            Self::Approach
        } else {
            Self::leave_active(f).unwrap_or(self)
        }
    }

    #[inline(always)]
    fn leave_combat(f: &mut Fields) -> Option<Self> {
        let next = if f.enemy >= 20.0 { Self::Idle } else { Self::leave_active(f)? };
        f.energy -= 3.0;
        Some(next)
    }

    #[inline(always)]
    fn leave_active(f: &mut Fields) -> Option<Self> {
        if f.health < 25.0 {
            f.work += 1.0;
            Some(Self::Flee)
        } else {
            None
        }
    }
}
