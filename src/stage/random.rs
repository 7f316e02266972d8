//! Each agent's stream of random numbers. All draws are made from `u64`s, so that only one
//! generator function has to stay the same for results to stay the same.

use std::cell::Cell;

use fastrand::Rng;

/// The first state of the stream for a seed and a spawn number.
#[inline]
pub(crate) fn stream(seed: u64, spawn_number: u64) -> u64 {
    // Scrambled twice, so that neighbouring seeds and numbers give unrelated streams.
    next(&mut (next(&mut { seed }) ^ spawn_number))
}

#[inline]
pub(crate) fn next(stream: &mut u64) -> u64 {
    let mut generator = Rng::with_seed(*stream);
    let bits = generator.u64(..);
    *stream = generator.get_seed();
    bits
}

/// A number in `0..1` from the top 53 bits.
#[inline]
pub(crate) fn unit(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// The same draw cut to 24 bits, since rounding could reach 1.
#[inline]
pub(crate) fn narrow(unit: f64) -> f32 {
    const STEPS: f64 = (1u32 << 24) as f64;
    ((unit * STEPS) as u32) as f32 / STEPS as f32
}

/// A whole number in `0..count` from a draw in `0..1`.
#[inline]
pub(crate) fn below(unit: f64, count: usize) -> usize {
    ((unit * count as f64) as usize).min(count - 1)
}

/// The position of one of `shares`, each as likely as its part of their total. `None`, with
/// nothing drawn, if the total is zero.
#[inline]
pub(crate) fn weighted(
    shares: impl Iterator<Item = f64> + Clone,
    draw: impl FnOnce() -> f64,
) -> Option<usize> {
    let total = Some(shares.clone().sum::<f64>()).filter(|&total| total > 0.0)?;
    // Finite shares can add up to infinity. Scaling by a power of two keeps their proportions.
    let scale = if total.is_finite() { 1.0 } else { f64::EPSILON };
    let shares = shares.map(|share| share * scale);
    let target = draw() * if total.is_finite() { total } else { shares.clone().sum() };
    let (mut below, mut pick) = (0.0, 0);
    for (position, share) in shares.enumerate() {
        pick = std::hint::select_unpredictable((share > 0.0) & (below <= target), position, pick);
        below += share;
    }
    Some(pick)
}

/// The streams of a block's agents.
#[derive(Clone, Copy)]
pub(crate) struct Streams<'w>(pub(super) &'w [Cell<u64>]);

impl Streams<'_> {
    /// The next number in `0..1` of the agent in `row`.
    #[inline]
    pub fn draw(self, row: usize) -> f64 {
        let mut stream = self.0[row].get();
        let bits = next(&mut stream);
        self.0[row].set(stream);
        unit(bits)
    }
}
