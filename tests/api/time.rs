//! Simulated time and clocks.

use std::time::Duration;

use stateup::{InstanceOptions, ManualClock, Schema, World};

use crate::support::*;

#[test]
fn a_cooldown_follows_time_not_ticks() {
    let program = tree().cooldown(1).action(|_| S).compile().unwrap();
    let (mut busy, mut idle) = (program.instance().unwrap(), program.instance().unwrap());
    assert_eq!([busy.tick_by(0.0), idle.tick_by(0.0)], [S, S]);
    assert_eq!([0.125; 8].map(|dt| busy.tick_by(dt)), [F, F, F, F, F, F, F, S]);
    assert_eq!([0.5, 0.75].map(|dt| idle.tick_by(dt)), [F, S]);
}

#[test]
fn every_repetition_waits_anew() {
    alone_and_in_a_crowd(
        |leaves| tree().repeat_endlessly().sequence().wait(1).task(leaves.script("a", [S])).end(),
        |troupe| {
            let mut calls = Vec::new();
            for dt in [0.0].into_iter().chain([0.25; 16]) {
                assert_eq!(troupe.tick(dt), R);
                if troupe.counts(["tick a"]) == [1] {
                    calls.push(troupe.scene.world.time());
                }
            }
            assert_eq!(calls, [1.0, 2.25, 3.5]);
        },
    );
}

#[test]
fn at_n_hertz_a_one_second_wait_ends_n_ticks_later() {
    let program = tree().wait(1).compile().unwrap();
    for hertz in (1..=165).chain([240, 360, 997, 1000]) {
        // Engines often keep their step in an f32.
        for dt in [1.0 / f64::from(hertz), f64::from(1.0 / hertz as f32)] {
            let mut waiter = program.instance().unwrap();
            waiter.tick_by(86_400.3);
            waiter.halt();
            for _ in 0..2 {
                let running = (0..).take_while(|_| waiter.tick_by(dt) == R).count();
                assert_eq!(running, hertz as usize, "at {hertz} Hz");
            }
        }
    }
}

#[test]
fn time_does_not_drift() {
    for hertz in [7, 60, 144] {
        let mut world = World::default();
        (0..hertz * 3600).for_each(|_| world.tick(1.0 / f64::from(hertz)).unwrap());
        assert_eq!(world.time(), 3600.0);
    }
}

#[test]
fn time_advances_before_the_tick() {
    let mut schema = Schema::new();
    let seen = schema.column::<[f32; 4]>("seen");
    let logic = tree().sequence().action_expr("seen.x = dt; seen.y = f32(time)");
    let logic = logic.action(move |agent| {
        (agent[seen][2], agent[seen][3]) = (agent.dt() as f32, agent.time() as f32);
    });
    let mut scene = Scene::new(&schema, logic.end(), 1);
    scene.tick(2.0);
    scene.tick(0.5);
    assert_eq!(scene.world.column(scene.population, seen).unwrap(), [[0.5, 2.5, 0.5, 2.5]]);
}

#[test]
fn a_duration_may_differ_between_agents() {
    let mut schema = Schema::new();
    let patience = schema.column::<f32>("patience");
    let by_closure = stateup::Number::new(move |agent| agent[patience] * 2.0);
    for duration in ["patience * 2".into(), by_closure] {
        let mut scene = Scene::new(&schema, tree().wait(duration), 3);
        scene.world.set_column(scene.population, patience, &[0.0, 0.5, f32::INFINITY]).unwrap();
        assert_eq!([scene.tick(0.0), scene.tick(1.0)], [[S, R, R], [S, S, R]]);
    }
}

#[test]
fn a_lone_tick_reads_its_clock() {
    let clock = ManualClock::new();
    clock.advance(Duration::from_secs(100));
    let options = InstanceOptions { clock: Box::new(clock.clone()), ..Default::default() };
    let program = tree().wait(Duration::from_millis(50)).compile().unwrap();
    let mut waiter = program.instance_with(options).unwrap();
    let statuses = [0, 49, 1].map(|millis| {
        clock.advance(Duration::from_millis(millis));
        waiter.tick()
    });
    assert_eq!((statuses, waiter.world().time()), ([R, R, S], 0.05));
}

#[test]
fn a_refused_step_loses_none_of_the_clocks_time() {
    let clock = ManualClock::new();
    let options = InstanceOptions { clock: Box::new(clock.clone()), ..Default::default() };
    let mut waiter = tree().wait(5).compile().unwrap().instance_with(options).unwrap();
    waiter.tick();
    clock.advance(Duration::from_secs(5));
    waiter.try_tick(-1.0).unwrap_err();
    assert_eq!(waiter.tick(), S);
}

#[test]
fn a_clock_that_steps_back_stops_time_until_it_catches_up() {
    let mut readings = [10, 12, 5, 11, 13].into_iter().map(Duration::from_secs);
    let clock = Box::new(move || readings.next().unwrap());
    let program = tree().action(|_| R).compile().unwrap();
    let mut agent = program.instance_with(InstanceOptions { clock, ..Default::default() }).unwrap();
    let times = [(); 5].map(|()| {
        agent.tick();
        agent.world().time()
    });
    assert_eq!(times, [0.0, 2.0, 2.0, 2.0, 3.0]);
}

#[test]
fn the_default_clock_is_real_time() {
    let mut waiter = tree().wait(0.002).build();
    assert_eq!(waiter.tick(), R);
    std::thread::sleep(Duration::from_millis(3));
    assert_eq!(waiter.tick(), S);
}
