//! A traffic light: entry, update and exit hooks, timed transitions and an event.

use stateup::StateBuilder;

fn main() {
    #[rustfmt::skip]
    let mut light = StateBuilder::new()
        .initial("red")
        .state("red")
            .on_enter(|_| println!("  stop"))
            .transition_to_after("green", 2.0)
        .state("green")
            .on_enter_expr("cars = 0")
            .on_update_expr("cars += 2")
            .on_exit(|light| println!("  {} cars got through", light.get::<i64>("cars").unwrap_or(0)))
            .transition_to_after("amber", 3.0)
            .on("button", "amber")
        .state("amber")
            .transition_to_after("red", 1.0)
        .build();
    println!("{}", light.program());

    for second in 0..12 {
        light.tick_by(1.0);
        if second == 9 {
            println!("  someone presses the button");
            light.handle("button");
        }
        println!("{second:>2} s  {}", light.current_state_name().unwrap_or_default());
    }
}
