//! `sentry` as a machine.

use stateup::StateBuilder;
use stateup::Status::Success;

use super::Leaves;
use super::columns::{Keys, leaf};

pub fn machine(keys: Keys, leaves: Leaves) -> StateBuilder {
    macro_rules! test {
        ($column:ident $op:tt $value:literal) => {
            leaf!(Predicate, leaves, keys, stringify!($column $op $value), |$column| $column $op $value)
        };
    }
    macro_rules! add {
        ($($column:ident += $amount:literal);+) => {
            leaf!(Action, leaves, keys, concat!($(stringify!($column += $amount), ";"),+), |; mut $($column),+| {
                $($column += $amount;)+
                Success
            })
        };
    }

    #[rustfmt::skip]
    let machine = StateBuilder::new()
        .initial("active")
        .state("active").initial_child("calm")
            .transition_to_expr("down", test!(health < 25.0))
        .state("calm").parent("active").initial_child("idle")
            .transition_to_expr("combat", test!(enemy < 12.0))
        .state("idle").parent("calm")
            .on_update_expr(add!(energy += 5.0))
            .transition_to_expr("patrol", test!(energy >= 60.0))
        .state("patrol").parent("calm")
            .on_enter_expr(add!(goal += 1.0))
            .on_update_expr(add!(pos += 1.0; energy += -1.0))
            .transition_to_expr("idle", test!(energy < 20.0))
        .state("combat").parent("active").initial_child("approach")
            .on_enter_expr(add!(aim += 1.0))
            .on_exit_expr(add!(energy += -3.0))
            .transition_to_expr("calm", test!(enemy >= 20.0))
        .state("approach").parent("combat")
            .on_update_expr(add!(pos += 2.0))
            .transition_to_expr("reload", test!(ammo == 0.0))
            .transition_to_expr("attack", test!(enemy < 8.0))
        .state("attack").parent("combat")
            .on_update_expr(add!(ammo += -1.0; score += 1.0))
            .on_exit_expr(add!(goal += 2.0))
            .transition_to_expr("reload", test!(ammo == 0.0))
            .transition_to_expr("approach", test!(enemy >= 8.0))
        .state("reload").parent("combat")
            .on_update_expr(add!(ammo += 2.0))
            .transition_to_expr("approach", test!(ammo >= 6.0))
        .state("down").initial_child("flee")
            .on_enter_expr(add!(work += 1.0))
        .state("flee").parent("down")
            .on_update_expr(add!(pos += -2.0))
            .transition_to_expr("heal", test!(enemy >= 20.0))
        .state("heal").parent("down")
            .on_update_expr(add!(health += 4.0))
            .transition_to_expr("active", test!(health >= 60.0))
            .transition_to_expr("flee", test!(enemy < 8.0));
    machine
}
