//! What every subject shares: an agent's data, what it senses and the checksum it must reach.
//!
//! All values are whole numbers below 2^24, so `f32` arithmetic is exact in any order.

/// The logic that the agents run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// A reactive behaviour tree of 21 nodes.
    Guard,
    /// A tree of 289 nodes whose agents are scattered over 192 slow leaves.
    Town,
    /// A state machine, three levels deep, that polls its guards.
    Sentry,
}

/// Threads of the parallel contenders.
pub const THREADS: usize = 2;

/// The name of a contender's form that runs on [`THREADS`] threads.
pub fn threaded(name: &str) -> String {
    format!("{name}, {THREADS} threads")
}

/// The size at which most targets are set.
pub const CROWD: usize = 100_000;

/// The numbers of agents that have known checksums.
pub const SIZES: [usize; 4] = [1, 1_000, CROWD, 1_000_000];

/// Checksums by size: one agent after 200,000 frames, the others after 200.
type Checksums = [i64; SIZES.len()];

const GUARD: Checksums = [79_593, 328_882_948, 33_404_438_966, 334_224_637_633];
const TOWN: Checksums = [8_852_181, 4_614_523_623, 466_005_398_754, 4_664_621_849_043];
const SENTRY: Checksums = [834_034, 715_410_710, 71_816_960_241, 720_691_540_411];
const RESTARTING_GUARD: Checksums = [81_775, 213_634_673, 21_976_905_625, 220_183_678_469];

impl Workload {
    /// Every workload, in the order of the report.
    pub const ALL: [Self; 3] = [Self::Guard, Self::Town, Self::Sentry];

    /// The name used in the report and on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Guard => "guard",
            Self::Town => "town",
            Self::Sentry => "sentry",
        }
    }

    /// The checksum that ends a correct run. Panics unless `agents` is in [`SIZES`].
    pub fn known_checksum(self, agents: usize) -> i64 {
        let checksums = match self {
            Self::Guard => GUARD,
            Self::Town => TOWN,
            Self::Sentry => SENTRY,
        };
        at_size(checksums, agents)
    }
}

/// The checksum of `guard` when no composite remembers its running child.
pub fn restarting_guard_checksum(agents: usize) -> i64 {
    at_size(RESTARTING_GUARD, agents)
}

fn at_size(checksums: Checksums, agents: usize) -> i64 {
    let index = SIZES.iter().position(|&size| size == agents);
    checksums[index.unwrap_or_else(|| panic!("no checksum is known for {agents} agents"))]
}

/// One agent's data.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Fields {
    /// Falls while an enemy is close.
    pub health: f32,
    /// Distance to the nearest enemy, sensed every frame.
    pub enemy: f32,
    /// Shots left.
    pub ammo: f32,
    /// Progress in aiming.
    pub aim: f32,
    /// Progress in a slow action.
    pub work: f32,
    /// Spent by moving and fighting.
    pub energy: f32,
    /// Position on a line.
    pub pos: f32,
    /// The position to walk to.
    pub goal: f32,
    /// Which of the town's 32 jobs the agent holds.
    pub job: f32,
    /// Points earned.
    pub score: f32,
}

impl Fields {
    /// The data that agent number `agent` starts with.
    pub fn initial(agent: usize) -> Self {
        let draw = |salt, bound| (hash(agent as u32, salt) % bound) as f32;
        Self {
            health: 20.0 + draw(1_000_001, 81),
            ammo: draw(1_000_002, 7),
            energy: draw(1_000_003, 101),
            job: draw(1_000_004, 32),
            ..Self::default()
        }
    }

    /// The values in declaration order, which is the order [`checksum`] takes.
    pub fn to_array(self) -> [f32; 10] {
        [
            self.health,
            self.enemy,
            self.ammo,
            self.aim,
            self.work,
            self.energy,
            self.pos,
            self.goal,
            self.job,
            self.score,
        ]
    }

    /// Applies a distance from [`enemy_distance`].
    #[inline]
    pub fn sense(&mut self, distance: f32) {
        apply_distance(distance, &mut self.enemy, &mut self.health);
    }
}

/// How far `agent` is from an enemy. It changes every eight frames, at a phase of the agent's own.
#[inline]
pub fn enemy_distance(agent: usize, frame: u32) -> f32 {
    let phase = hash(agent as u32, 1_000_005) % 8;
    (hash(agent as u32, (frame + phase) / 8) % 40) as f32
}

/// Records the distance to the enemy, who does damage when close.
#[inline]
pub fn apply_distance(distance: f32, enemy: &mut f32, health: &mut f32) {
    *enemy = distance;
    let damage = if distance < 5.0 { 5.0 } else { 0.0 };
    *health = (*health - damage).max(0.0);
}

/// The sense step for a subject that stores columns.
pub fn sense_columns(frame: u32, enemy: &mut [f32], health: &mut [f32]) {
    for (agent, (enemy, health)) in enemy.iter_mut().zip(health).enumerate() {
        apply_distance(enemy_distance(agent, frame), enemy, health);
    }
}

/// Sums all values, weighted by field and by agent so that a misplaced one shows.
pub fn checksum(agents: impl IntoIterator<Item = [f32; 10]>) -> i64 {
    let row_sum = |row: [f32; 10]| (1..).zip(row).map(|(w, v)| w * v as i64).sum::<i64>();
    let weighted = (1..=1009).cycle().zip(agents);
    weighted.map(|(weight, row)| weight * row_sum(row)).sum()
}

#[inline]
fn hash(agent: u32, salt: u32) -> u32 {
    let seed = (agent.wrapping_mul(0x9E37_79B1)).wrapping_add(salt.wrapping_mul(0x85EB_CA77));
    let once = (seed ^ (seed >> 15)).wrapping_mul(0x2C1B_3C6D);
    let twice = (once ^ (once >> 12)).wrapping_mul(0x297A_2D39);
    twice ^ (twice >> 15)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_sense_what_structs_sense() {
        let mut structs: Vec<_> = (0..100).map(Fields::initial).collect();
        let columns_of = |structs: &[Fields]| -> (Vec<f32>, Vec<f32>) {
            structs.iter().map(|f| (f.enemy, f.health)).unzip()
        };
        let mut columns = columns_of(&structs);
        for frame in 0..50 {
            sense_columns(frame, &mut columns.0, &mut columns.1);
            for (agent, fields) in structs.iter_mut().enumerate() {
                fields.sense(enemy_distance(agent, frame));
            }
            assert_eq!(columns, columns_of(&structs));
        }
    }
}
