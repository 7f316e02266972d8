//! SIMD loops over a strip. Each takes its operator as a scalar function, and is compiled for
//! every instruction set; the one to use is chosen when code is lowered.

use std::array::from_fn;

use bytemuck::{Pod, cast};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16, i64x8, mask32x16, mask64x8};

use super::frame::{Frame, Lanes, Mask, Source, Step};
use super::number::Number;
use crate::blackboard::{CHUNK_ROWS, Chunk};

/// A step whose body is compiled with the instructions of `$level`.
macro_rules! vectorized {
    ($level:expr, |$simd:ident, $frame:ident| $body:expr) => {
        dispatch!($level, $simd => Box::new(move |$frame: &mut Frame<'_, '_>| {
            $simd.vectorize(#[inline(always)] || $body)
        }) as Step)
    };
}

type Values<T> = [T; CHUNK_ROWS];

/// `new` in the lanes of `bits`, and `old` elsewhere.
#[inline(always)]
fn blend<S: Simd, T: Pod>(simd: S, bits: u16, new: Values<T>, old: Values<T>) -> Values<T> {
    if size_of::<T>() == 4 {
        let new = i32x16::load_array(simd, cast(new));
        let old = i32x16::load_array(simd, cast(old));
        let chosen = mask32x16::from_bitmask(simd, bits.into()).select(new, old);
        return cast(chosen.to_array());
    }
    let (new, mut old): ([[i64; 8]; 2], [[i64; 8]; 2]) = (cast(new), cast(old));
    for (half, bits) in bits.to_le_bytes().into_iter().enumerate() {
        let new = i64x8::load_array(simd, new[half]);
        let kept = i64x8::load_array(simd, old[half]);
        old[half] = (mask64x8::from_bitmask(simd, bits.into()).select(new, kept)).to_array();
    }
    cast(old)
}

/// One bit for each lane that passes `test`.
#[inline(always)]
fn pack<S: Simd, T>(simd: S, test: impl Fn(usize) -> bool) -> u16 {
    if size_of::<T>() == 4 {
        let passed = i32x16::load_array(simd, from_fn(|lane| -i32::from(test(lane))));
        return passed.simd_lt(0).to_bitmask() as u16;
    }
    let low = i64x8::load_array(simd, from_fn(|lane| -i64::from(test(lane))));
    let high = i64x8::load_array(simd, from_fn(|lane| -i64::from(test(lane + 8))));
    (low.simd_lt(0).to_bitmask() | high.simd_lt(0).to_bitmask() << 8) as u16
}

/// Runs `$body` for each chunk `$i`, with `$b` as that chunk of the source. The loop is written
/// out for each kind of source, which keeps a constant in a CPU register.
macro_rules! for_chunks {
    ($cells:ident, $source:expr, |$i:ident, $b:ident| $body:expr) => {
        match $source {
            Source::Const(value) => {
                let $b = [value; CHUNK_ROWS];
                for $i in 0..$cells.chunks {
                    $body
                }
            }
            Source::Lanes(lanes) => {
                let lanes = $cells.lanes(lanes);
                for $i in 0..$cells.chunks {
                    let $b = lanes[$i].get().0;
                    $body
                }
            }
        }
    };
}

/// Where a result goes.
#[derive(Clone, Copy)]
pub(super) struct Target<T> {
    pub lanes: Lanes<T>,
    /// The lanes to write, or `None` if the others hold nothing of value.
    pub only: Option<Mask>,
}

/// `target = op(a, b)`.
pub(super) fn binary<T: Number>(
    level: Level,
    target: Target<T>,
    (a, b): (Lanes<T>, Source<T>),
    op: impl Fn(T, T) -> T + Copy + Send + Sync + 'static,
) -> Step {
    let Some(only) = target.only else {
        return vectorized!(level, |simd, frame| {
            let cells = frame.cells::<T>();
            let (to, a) = (cells.lanes(target.lanes), cells.lanes(a));
            for_chunks!(cells, b, |i, b| {
                let a = a[i].get().0;
                to[i].set(Chunk(from_fn(|lane| op(a[lane], b[lane]))));
            });
        });
    };
    vectorized!(level, |simd, frame| {
        let cells = frame.cells::<T>();
        let (to, a, only) = (cells.lanes(target.lanes), cells.lanes(a), cells.mask(only));
        for_chunks!(cells, b, |i, b| {
            let a = a[i].get().0;
            let new = from_fn(|lane| op(a[lane], b[lane]));
            to[i].set(Chunk(blend(simd, only[i].get(), new, to[i].get().0)));
        });
    })
}

/// `to = op(from)` in every lane of a register that stands for no column.
pub(super) fn unary<A: Number, T: Number>(
    level: Level,
    to: Lanes<T>,
    from: Lanes<A>,
    op: impl Fn(A) -> T + Copy + Send + Sync + 'static,
) -> Step {
    vectorized!(level, |simd, frame| {
        for i in 0..frame.chunks {
            let values = frame.cells::<A>().lanes(from)[i].get().0;
            Frame::register(frame.registers, to)[i] = Chunk(from_fn(|lane| op(values[lane])));
        }
    })
}

/// The agents of a mask, by the outcome of a test.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub yes: Mask,
    pub no: Mask,
}

/// Splits the agents of `within` by `test(a, b)`.
pub(super) fn split<T: Number>(
    level: Level,
    (within, into): (Mask, Split),
    (a, b): (Lanes<T>, Source<T>),
    test: impl Fn(T, T) -> bool + Copy + Send + Sync + 'static,
) -> Step {
    vectorized!(level, |simd, frame| {
        let cells = frame.cells::<T>();
        let (a, within) = (cells.lanes(a), cells.mask(within));
        let (yes, no) = (cells.mask(into.yes), cells.mask(into.no));
        for_chunks!(cells, b, |i, b| {
            let a = a[i].get().0;
            let passed = pack::<_, T>(simd, |lane| test(a[lane], b[lane]));
            let within = within[i].get();
            yes[i].set(within & passed);
            no[i].set(within & !passed);
        });
    })
}

/// Fills a register from a column of any layout, such as one component of a vector.
pub(super) fn load<C: Copy + 'static, T: Number>(
    level: Level,
    to: Lanes<T>,
    column: crate::blackboard::Col<C>,
    read: impl Fn(C) -> T + Copy + Send + Sync + 'static,
) -> Step {
    vectorized!(level, |simd, frame| {
        let cells = frame.stage.window.cells(column);
        let register = &mut Frame::register(frame.registers, to)[..frame.chunks];
        let Some(rows) = frame.rows else {
            let cells = cells[frame.first..].as_chunks::<CHUNK_ROWS>().0;
            for (chunk, cells) in register.iter_mut().zip(cells) {
                *chunk = Chunk(from_fn(|lane| read(cells[lane].get())));
            }
            return;
        };
        for (chunk, rows) in register.iter_mut().zip(rows.chunks(CHUNK_ROWS)) {
            for (value, &row) in chunk.0.iter_mut().zip(rows) {
                *value = read(cells[row as usize].get());
            }
        }
    })
}

/// Writes a register back to the column it stands for, after a strip of listed rows.
pub(super) fn scatter<T: Number>(from: Lanes<T>) -> Step {
    Box::new(move |frame| {
        let cells = frame.stage.window.cells(from.column);
        let register = Frame::register(frame.registers, from);
        let rows = frame.rows.unwrap_or_default();
        for (chunk, rows) in register.iter().zip(rows.chunks(CHUNK_ROWS)) {
            for (&value, &row) in chunk.0.iter().zip(rows) {
                cells[row as usize].set(value);
            }
        }
    })
}
