//! The kinds of transition, and which one is selected.

use stateup::StateBuilder;

use super::support::*;

#[test]
fn a_tick_takes_one_polled_transition_per_region() {
    let chain = |machine: StateBuilder, region: &str| {
        let name = |link: u32| format!("{region}{link}");
        (0..3).fold(machine.region(region, "both").initial_child(name(0)), |machine, link| {
            machine
                .state(name(link))
                .parent(region)
                .transition_to_expr(name((link + 1) % 3), "true")
        })
    };
    one_and_many(["a", "b"].into_iter().fold(machine("both").state("both"), chain), |cast| {
        for expected in [["a0", "b0"], ["a1", "b1"], ["a2", "b2"]] {
            cast.tick(0.0);
            assert_eq!(cast.states(), expected);
        }
    });
}

#[test]
fn eventless_transitions_chain_within_one_step() {
    let chain = machine("a").logged("a").always("b").logged("b").always("c").when("open");
    one_and_many(chain.on_internal("unlock").with_action_expr("open = true").logged("c"), |cast| {
        assert_eq!(cast.tick(0.0), ["+a", "-a", "+b"]);
        assert_eq!(cast.handle("unlock"), ["-b", "+c"]);
    });
}

#[test]
fn a_self_target_exits_and_enters_and_a_local_one_stays_inside() {
    #[rustfmt::skip]
    let looping = machine("a")
        .logged("a").initial_child("b").transition_to_expr("a", "open")
            .on("outside", "b").on("inside", "b").local()
        .logged("b").parent("a");
    one_and_many(looping, |cast| {
        cast.tick(0.0);
        assert_eq!(cast.handle("inside"), ["-b", "+b"]);
        assert_eq!(cast.handle("outside"), ["-b", "-a", "+a", "+b"]);
        cast.set("open", true);
        assert_eq!(cast.tick(0.0), ["-b", "-a", "+a", "+b"]);
    });
}

#[test]
fn a_timer_runs_from_the_last_entry_and_waits_for_its_test() {
    let timed = machine("a").state("a").transition_to_after("b", 2).when("open").on("again", "a");
    one_and_many(timed.logged("b").on("back", "a"), |cast| {
        cast.set("open", true);
        cast.ticks([0.0, 1.5]);
        cast.handle("again");
        assert_eq!([cast.tick(1.5), cast.tick(0.5)], [vec![], vec!["+b"]]);
        cast.handle("back");
        cast.set("open", false);
        assert_eq!(cast.tick(5.0), NOTHING);
        cast.set("open", true);
        assert_eq!(cast.tick(0.0), ["+b"]);
    });
}

#[test]
fn a_computed_duration_is_read_after_the_entry_hooks() {
    let timed = machine("a").state("a").on_enter_expr("n = 2").transition_to_after("b", "n");
    one_and_many(timed.logged("b"), |cast| {
        cast.tick(0.0);
        cast.set("n", 100);
        assert_eq!([cast.tick(1.0), cast.tick(1.0)], [vec![], vec!["+b"]]);
    });
}

#[test]
fn an_internal_transition_acts_without_exit_entry_or_timer_restart() {
    #[rustfmt::skip]
    let busy = machine("a")
        .logged("a").transition_to_after("b", 2)
            .internal_transition("true").with_action(say("poll"))
            .on_internal("poke").with_action(say("poke"))
        .logged("b");
    one_and_many(busy, |cast| {
        cast.tick(0.0);
        assert_eq!([cast.tick(1.0), cast.handle("poke")], [["poll"], ["poke"]]);
        assert_eq!(cast.tick(1.0), ["-a", "+b"]);
    });
}

#[test]
fn an_inner_state_wins_over_any_priority_of_an_outer_one() {
    #[rustfmt::skip]
    let nested = machine("outer")
        .state("outer").initial_child("inner").on_internal("e").with_priority(9).with_action(say("outer"))
        .state("inner").parent("outer").on_internal("e").when("open").with_action(say("inner"));
    one_and_many(nested, |cast| {
        assert_eq!(cast.handle("e"), ["outer"]);
        cast.set("open", true);
        assert_eq!(cast.handle("e"), ["inner"]);
    });
}

#[test]
fn priority_decides_first_then_plain_as_declared_then_weighted_then_probabilistic() {
    let rival = |machine: StateBuilder, place: i32| {
        machine.on_internal("e").when(format!("n <= {place}")).with_action(say(&place.to_string()))
    };
    let rivals = rival(machine("a").state("a"), 5).with_priority(-1);
    let rivals = rival(rival(rivals, 4).with_probability(1), 3).with_weight(1);
    let rivals = rival(rival(rival(rivals, 1), 2), 0).with_priority(1).with_probability(1);
    one_and_many(rivals, |cast| {
        for place in 0..=5 {
            cast.set("n", place);
            assert_eq!(cast.handle("e"), [place.to_string()]);
        }
    });
}

/// The percentage of a large crowd in each of `a`, `b`, `c` and `d` after one `go`.
fn shares(from_a: impl Fn(StateBuilder) -> StateBuilder) -> [f64; 4] {
    let program = from_a(machine("a").state("a")).state("b").state("c").state("d").compile();
    let mut cast = Cast::new(program.unwrap(), 20_000);
    cast.world.handle(cast.population, "go").unwrap();
    ["a", "b", "c", "d"].map(|state| cast.view().count_in(state).unwrap() as f64 / 200.0)
}

#[track_caller]
fn assert_near(actual: [f64; 4], expected: [f64; 4]) {
    let is_near = |(a, e): (&f64, f64)| if e == 0.0 { *a == 0.0 } else { (a - e).abs() < 1.5 };
    assert!(actual.iter().zip(expected).all(is_near), "{actual:?}");
}

#[test]
fn one_draw_picks_among_the_enabled_weighted_transitions() {
    let weighted = |[b, c]: [f64; 2]| {
        shares(|a| {
            let disabled = a.on("go", "d").when("open").with_weight(50);
            disabled.on("go", "b").with_weight(b).on("go", "c").with_weight(c)
        })
    };
    assert_near(weighted([1.0, 3.0]), [0.0, 25.0, 75.0, 0.0]);
    assert_near(weighted([0.0, 0.0]), [0.0, 100.0, 0.0, 0.0]);
}

#[test]
fn probabilities_are_independent_trials_that_may_all_miss() {
    let trials = |a: StateBuilder| {
        let never = a.on("go", "d").with_probability(0);
        never.on("go", "b").with_probability(0.5).on("go", "c").with_probability(0.5)
    };
    assert_near(shares(trials), [25.0, 50.0, 25.0, 0.0]);
}

#[test]
fn a_wildcard_loses_ties_with_the_top_level_state_and_wins_by_priority() {
    #[rustfmt::skip]
    let wild = machine("a")
        .on_from_any("tie", "c").on_from_any("urgent", "c").with_priority(1)
        .state("a").on("tie", "b").on("urgent", "b")
        .state("b").on("back", "a")
        .logged("c").on("back", "a");
    one_and_many(wild, |cast| {
        for (event, expected) in [("tie", "b"), ("tie", "c"), ("back", "a"), ("urgent", "c")] {
            cast.handle(event);
            assert_eq!(cast.states(), [expected]);
        }
        assert_eq!(cast.handle("tie"), ["-c", "+c"]);
    });
}

#[test]
fn a_wildcard_comes_before_a_deferral_and_any_transition_of_the_root() {
    for first in [machine("a").state("a"), machine("a").state("a").defer("e")] {
        let wild = first.on_from_any("e", "b").state("b").state("c");
        one_and_many(wild.root().on("e", "c").with_priority(1), |cast| {
            cast.handle("e");
            assert_eq!(cast.states(), ["b"]);
        });
    }
}

#[test]
fn a_polled_wildcard_is_skipped_while_its_target_is_active() {
    one_and_many(machine("a").state("a").logged("b").transition_from_any("b", "true"), |cast| {
        assert_eq!(cast.ticks([0.0; 3]), [vec![], vec!["+b"], vec![]]);
    });
}

#[test]
fn an_ignored_event_changes_nothing_and_does_not_bubble() {
    #[rustfmt::skip]
    let deaf = machine("outer")
        .logged("outer").initial_child("inner").on("e", "away")
        .logged("inner").parent("outer").on("e", "away").when("not open").ignore_event()
        .state("away");
    one_and_many(deaf, |cast| {
        cast.tick(0.0);
        assert_eq!(cast.handle("e"), NOTHING);
        cast.set("open", true);
        assert_eq!(cast.handle("e"), ["-inner", "-outer"]);
    });
}
