//! 100,000 guards share one tree for five simulated seconds. An argument sets another number.

use std::time::{Duration, Instant};

use stateup::{Options, Schema, Spawn, TreeBuilder, TreeProgram, World};

const HERTZ: u32 = 60;
const TICKS: u32 = 5 * HERTZ;

#[rustfmt::skip]
fn guard() -> stateup::Result<TreeProgram> {
    TreeBuilder::new()
        .reactive_selector()
            .guard("health < 25").action_until("health += 10 * dt", "health >= 25").named("flee")
            .guard("enemy < 10").selector()
                .sequence()
                    .condition_expr("ammo > 0").named("has_ammo")
                    .wait(0.3).named("aim")
                    .action_expr("ammo -= 1").named("shoot")
                .end()
                .action_until("ammo += 1", "ammo >= 6").named("reload")
            .end()
            .sequence()
                .action_until("pos += 1.5 * dt", "pos >= 3").named("patrol")
                .wait(0.5).named("look_around")
                .action_expr("pos = 0").named("turn")
            .end()
        .end()
        .compile()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count = std::env::args().nth(1).map_or(Ok(100_000), |argument| argument.parse());
    let count = count.ok().filter(|&count| count > 0).ok_or("usage: crowd [NUMBER OF GUARDS]")?;

    let mut schema = Schema::new();
    let [health, enemy, pos] = ["health", "enemy", "pos"].map(|name| schema.column::<f32>(name));
    let ammo = schema.column::<i32>("ammo");

    let mut random = fastrand::Rng::with_seed(7);
    let mut spread = |most: f32| Vec::from_iter((0..count).map(|_| random.f32() * most));
    let (healths, distances, places) = (spread(100.0), spread(40.0), spread(3.0));
    let batch = Spawn::new(count).each(health, &healths).each(enemy, &distances);

    let mut world = World::new(Options { seed: 7, ..Options::default() });
    let guards = world.add_population(&schema, guard()?)?;
    world.spawn(guards, batch.each(pos, &places).all(ammo, 2))?;

    let mut ticking = Duration::ZERO;
    for _ in 0..TICKS {
        // The game's part: enemies close in, wound the guard when near, and are replaced.
        let (distances, healths) = world.columns_mut(guards, (enemy, health))?;
        for (distance, health) in distances.iter_mut().zip(healths) {
            *distance = if *distance < 0.0 { 40.0 } else { *distance - 0.1 };
            *health -= if *distance < 5.0 { 0.4 } else { 0.0 };
        }
        let started = Instant::now();
        world.tick(1.0 / f64::from(HERTZ))?;
        ticking += started.elapsed();
    }

    println!("{count} guards after {:.0} simulated seconds:", world.time());
    let tree = world.tree(guards)?;
    let mut between_runs = count;
    for (leaf, agents) in tree.agents_per_node().into_iter().filter(|(node, _)| node.is_leaf()) {
        println!("{agents:>8}  {}", leaf.name());
        between_runs -= agents;
    }
    println!("{between_runs:>8}  (just finished a run)");
    let nanos = ticking.as_secs_f64() * 1e9 / (f64::from(TICKS) * count as f64);
    println!("{nanos:.2} ns per agent-tick");
    Ok(())
}
