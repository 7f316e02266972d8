//! The actions of `guard` and `town`, shared by the peers so that only control flow differs.
//!
//! An action that can take several frames returns whether it has finished.

use std::hint::select_unpredictable;

use crate::workload::Fields;

/// Jobs in the town.
pub const JOBS: u8 = 32;
/// Steps in each job.
pub const STEPS: u8 = 6;

/// Counts up to `limit`, then finishes by going back to zero.
#[inline(always)]
pub fn advance(counter: &mut f32, limit: f32) -> bool {
    let finished = *counter >= limit;
    *counter = if finished { 0.0 } else { *counter + 1.0 };
    finished
}

/// Backs away and recovers.
#[inline(always)]
pub fn retreat(f: &mut Fields) -> bool {
    f.health += 2.0;
    f.pos -= 1.0;
    f.health >= 25.0
}

/// Takes aim.
#[inline(always)]
pub fn aim(f: &mut Fields) -> bool {
    advance(&mut f.aim, 2.0)
}

/// Fires one shot.
#[inline(always)]
pub fn shoot(f: &mut Fields) {
    f.ammo -= 1.0;
    f.score += 1.0;
}

/// Fights hand to hand.
#[inline(always)]
pub fn strike(f: &mut Fields) {
    f.energy -= 2.0;
}

/// Refills the magazine.
#[inline(always)]
pub fn reload(f: &mut Fields) -> bool {
    let finished = advance(&mut f.work, 3.0);
    f.ammo = select_unpredictable(finished, 6.0, f.ammo);
    finished
}

/// Regains energy.
#[inline(always)]
pub fn rest(f: &mut Fields) -> bool {
    f.energy += 5.0;
    f.energy >= 80.0
}

/// Heads for the other end of the beat.
#[inline(always)]
pub fn pick(f: &mut Fields) {
    f.goal = 20.0 - f.goal;
}

/// Takes a pace towards the goal.
#[inline(always)]
pub fn walk(f: &mut Fields) -> bool {
    f.pos += (f.goal - f.pos).clamp(-1.0, 1.0);
    f.energy -= 1.0;
    f.pos == f.goal
}

/// Looks around.
#[inline(always)]
pub fn look(f: &mut Fields) -> bool {
    advance(&mut f.work, 2.0)
}

/// The value of `work` at which a step of a job finishes.
#[inline(always)]
pub const fn effort(job: u8, step: u8) -> f32 {
    (1 + (job + step) % 5) as f32
}

/// Works on one step of a job.
#[inline(always)]
pub fn labour(f: &mut Fields, job: u8, step: u8) -> bool {
    f.score += f32::from(step + 1);
    advance(&mut f.work, effort(job, step))
}

/// Moves on to another job.
#[inline(always)]
pub fn next_job(f: &mut Fields) {
    f.job = f32::from((f.job + f.enemy + 1.0) as u8 % JOBS);
}
