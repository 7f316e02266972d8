//! SIMD loops over lists of rows.
//!
//! Each does a batch of loads before its stores. A CPU that does not run a load ahead of a store
//! to an unknown address would otherwise take the rows one at a time.

use std::array::from_fn;
use std::cell::Cell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x8, mask32x8, u32x8};

use super::pool::LIST_SLACK;
use crate::blackboard::PAGE_ROWS;

/// The rows that are moved at once. Lists have room for whole steps past their end.
const STEP: usize = 8;

/// Moves the items that `choose` picks from the first `len` of `from` to `to`, keeping the order of
/// both, and counts them. `choose` gets each run of up to 64 items, with what follows, its number
/// and its length, and gives one bit per item.
#[inline(always)]
fn partition<S: Simd>(
    simd: S,
    (from, len): (&mut [u32], usize),
    to: &mut [u32],
    mut choose: impl FnMut(&[u32], usize, usize) -> u64,
) -> usize {
    let mut moved = 0;
    for start in (0..len).step_by(PAGE_ROWS) {
        let count = PAGE_ROWS.min(len - start);
        let mut bits = choose(&from[start..], start / PAGE_ROWS, count);
        bits &= u64::MAX >> (PAGE_ROWS - count);
        for at in (start..start + count).step_by(STEP) {
            let items = u32x8::from_slice(simd, &from[at..][..STEP]);
            let chosen = mask32x8::from_bitmask(simd, bits & 0xFF);
            items.compress(!chosen).store_slice(&mut from[at - moved..][..STEP]);
            items.compress(chosen).store_slice(&mut to[moved..][..STEP]);
            moved += (bits as u8).count_ones() as usize;
            bits >>= STEP;
        }
    }
    moved
}

pub(super) fn move_marked(
    level: Level,
    from: (&mut [u32], usize),
    to: &mut [u32],
    bits: &[u64],
) -> usize {
    dispatch!(level, simd => partition(simd, from, to, #[inline(always)] |_, word, _| bits[word]))
}

/// `test` is called once for each row, in order.
#[inline]
pub(super) fn move_if(
    level: Level,
    (from, len): (&mut [u32], usize),
    to: &mut [u32],
    bits: &mut Vec<u64>,
    mut test: impl FnMut(usize) -> bool,
) -> usize {
    bits.clear();
    for rows in from[..len].chunks(PAGE_ROWS) {
        let rows = rows.iter().enumerate();
        bits.push(rows.fold(0, |word, (item, &row)| word | u64::from(test(row as usize)) << item));
    }
    move_marked(level, (from, len), to, bits)
}

/// Sorts the first `len` items by `bits` bits from bit `shift` up, one bit per pass.
pub(super) fn sort(
    level: Level,
    (items, len): (&mut [u32], usize),
    spare: &mut [u32],
    shift: u32,
    bits: u32,
) {
    dispatch!(level, simd => for bit in shift..shift + bits {
        let set = partition(simd, (&mut *items, len), spare, #[inline(always)] |items, _, count| {
            let steps = items.as_chunks::<STEP>().0[..count.div_ceil(STEP)].iter().rev();
            steps.fold(0, #[inline(always)] |word, items| {
                let signs = i32x8::load_array(simd, bytemuck::cast(*items)) << (31 - bit);
                word << STEP | signs.simd_lt(0).to_bitmask()
            })
        });
        items[len - set..len].copy_from_slice(&spare[..set]);
    });
}

#[inline(always)]
pub(super) fn update<T: Copy>(rows: &[u32], column: &[Cell<T>], change: impl Fn(T) -> T) {
    let (whole, rest) = rows.as_chunks::<4>();
    for rows in whole {
        let cells = rows.map(|row| &column[row as usize]);
        let values: [T; 4] = from_fn(|item| change(cells[item].get()));
        cells.into_iter().zip(values).for_each(|(cell, value)| cell.set(value));
    }
    rest.iter().for_each(|&row| column[row as usize].update(&change));
}

/// Copies the `bits` of the first `len` items, in whole steps: short lists take no odd branch.
#[inline]
pub(super) fn copy(from: &[u32], to: &mut [u32], len: usize, bits: u32) {
    let from = &from.as_chunks::<LIST_SLACK>().0[..len.div_ceil(LIST_SLACK)];
    for (to, from) in to.as_chunks_mut::<LIST_SLACK>().0.iter_mut().zip(from) {
        *to = from.map(|item| item & bits);
    }
}
