//! A drinks machine that is never ticked: typed events, bubbling and deferral.

use stateup::StateBuilder;

struct Coin(i32);
struct CupTaken;
struct PowerCut;

fn main() {
    #[rustfmt::skip]
    let mut vendor = StateBuilder::new()
        .initial("working")
        // Neither child takes a power cut, so it bubbles up to here.
        .state("working").initial_child("waiting").on_event::<PowerCut, _>("dark", |_, _| true)
            .state("waiting").parent("working")
                .on_event_internal::<Coin, _>(|_, coin| coin.0 >= 10).with_action(|vendor| {
                    let coin = vendor.event().and_then(|it| it.payload().downcast_ref::<Coin>());
                    let cents = coin.map_or(0, |coin| coin.0);
                    vendor.require::<i32>("credit").map(|credit| vendor.set("credit", credit + cents))
                })
                .always("serving").when("credit >= 100").with_action_expr("credit -= 100")
            .state("serving").parent("working")
                .defer_event::<Coin>()
                .on_event::<CupTaken, _>("waiting", |_, _| true)
        .state("dark")
        .build();
    vendor.set("credit", 0);

    for cents in [50, 2, 50, 20] {
        let delivery = vendor.handle(Coin(cents));
        println!("{cents:>2} cents: {delivery:?} → {:?}", vendor.configuration());
    }
    vendor.handle(CupTaken);
    println!("cup taken, and the held coin drops: {:?}", vendor.blackboard());
    vendor.handle(PowerCut);
    println!("power cut → {:?}", vendor.configuration());
}
