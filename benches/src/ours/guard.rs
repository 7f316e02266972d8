//! `guard` as a tree.

use stateup::Status::Success;
use stateup::{Action, TreeBuilder};

use super::Leaves;
use super::columns::{Keys, leaf, until};
use crate::peers::advance;

pub fn tree(keys: Keys, leaves: Leaves) -> TreeBuilder {
    let hurt = leaf!(Predicate, leaves, keys, "health < 25", |health| health < 25.0);
    let near = leaf!(Predicate, leaves, keys, "enemy < 12", |enemy| enemy < 12.0);
    let armed = leaf!(Predicate, leaves, keys, "ammo > 0", |ammo| ammo > 0.0);
    let close = leaf!(Predicate, leaves, keys, "enemy < 3", |enemy| enemy < 3.0);
    let tired = leaf!(Predicate, leaves, keys, "energy < 20", |energy| energy < 20.0);

    let retreat = Action::until("health += 2; pos -= 1", "health >= 25");
    let retreat = leaf!(Action, leaves, keys, retreat, |; mut health, pos| {
        (health, pos) = (health + 2.0, pos - 1.0);
        until(health >= 25.0)
    });
    let aim = Action::until("aim = aim >= 2 ? 0 : aim + 1", "aim == 0");
    let aim = leaf!(Action, leaves, keys, aim, |; mut aim| until(advance(&mut aim, 2.0)));
    let shoot = leaf!(Action, leaves, keys, "ammo -= 1; score += 1", |; mut ammo, score| {
        (ammo, score) = (ammo - 1.0, score + 1.0);
        Success
    });
    let strike = leaf!(Action, leaves, keys, "energy -= 2", |; mut energy| {
        energy -= 2.0;
        Success
    });
    let reload = "work = work >= 3 ? 0 : work + 1; ammo = work == 0 ? 6 : ammo";
    let reload = leaf!(Action, leaves, keys, Action::until(reload, "work == 0"), |; mut work, ammo| {
        let done = advance(&mut work, 3.0);
        ammo = std::hint::select_unpredictable(done, 6.0, ammo);
        until(done)
    });
    let rest = Action::until("energy += 5", "energy >= 80");
    let rest = leaf!(Action, leaves, keys, rest, |; mut energy| {
        energy += 5.0;
        until(energy >= 80.0)
    });
    let pick = leaf!(Action, leaves, keys, "goal = 20 - goal", |; mut goal| {
        goal = 20.0 - goal;
        Success
    });
    let walk = Action::until("pos += sign(goal - pos); energy -= 1", "pos == goal");
    let walk = leaf!(Action, leaves, keys, walk, |goal; mut pos, energy| {
        (pos, energy) = (pos + (goal - pos).clamp(-1.0, 1.0), energy - 1.0);
        until(pos == goal)
    });
    let look = Action::until("work = work >= 2 ? 0 : work + 1", "work == 0");
    let look = leaf!(Action, leaves, keys, look, |; mut work| until(advance(&mut work, 2.0)));

    #[rustfmt::skip]
    let tree = TreeBuilder::new()
        .reactive_selector()
            .reactive_sequence().condition_expr(hurt).action_expr(retreat).end()
            .reactive_sequence()
                .condition_expr(near)
                .selector()
                    .sequence().condition_expr(armed).action_expr(aim).action_expr(shoot).end()
                    .sequence().condition_expr(close).action_expr(strike).end()
                    .action_expr(reload)
                .end()
            .end()
            .sequence().condition_expr(tired).action_expr(rest).end()
            .sequence().action_expr(pick).action_expr(walk).action_expr(look).end()
        .end();
    tree
}
