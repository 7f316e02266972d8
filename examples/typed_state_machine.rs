//! States named by an enum, for one agent and then for a crowd.

use stateup::{Schema, StateKey, TypedStateBuilder, World};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sheep {
    Grazing,
    Fleeing,
    Resting,
}

impl StateKey for Sheep {}

fn main() -> stateup::Result<()> {
    #[rustfmt::skip]
    let sheep = TypedStateBuilder::new()
        .initial(Sheep::Grazing)
        .state(Sheep::Grazing).on("bark", Sheep::Fleeing)
        .state(Sheep::Fleeing).transition_to_after(Sheep::Resting, "1 + 2 * random()")
        .state(Sheep::Resting).transition_to_after(Sheep::Grazing, 2.0);

    let mut stray = sheep.clone().try_build()?;
    stray.handle("bark");
    while !stray.is_in(Sheep::Grazing) {
        stray.tick_by(1.0);
        println!("the stray: {:?}", stray.current_state());
    }

    let mut world = World::default();
    let flock = world.add_population(&Schema::new(), sheep.compile()?)?;
    world.spawn(flock, 1000)?;
    world.handle(flock, "bark")?;
    while world.machine(flock)?.count_in(&Sheep::Grazing.name())? < 1000 {
        world.tick(1.0)?;
        println!("the flock: {:?}", world.machine(flock)?.agents_per_state());
    }
    Ok(())
}
