//! A music player: nested states, regions, and history that survives switching it off.

use stateup::visualization::state_machine_to_mermaid;
use stateup::{HistoryType, StateBuilder};

fn main() {
    #[rustfmt::skip]
    let mut player = StateBuilder::new()
        .initial("off")
        .state("off").on("power", "on")
        .state("on").history(HistoryType::Deep).on("power", "off")
            .region("source", "on").initial_child("radio")
                .state("radio").parent("source").on("source", "disc")
                .state("disc").parent("source").initial_child("playing").on("source", "radio")
                    .state("playing").parent("disc").on("pause", "paused")
                    .state("paused").parent("disc").on("pause", "playing")
            .region("sound", "on").initial_child("loud")
                .state("loud").parent("sound").on("mute", "muted")
                .state("muted").parent("sound").on("mute", "loud")
        .build();

    for button in ["power", "source", "pause", "mute", "power", "power"] {
        player.handle(button);
        println!("{button:<6} → {}", player.configuration().join(" "));
    }
    println!("\n{}", state_machine_to_mermaid(&player));
}
