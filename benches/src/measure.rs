//! Times subjects against each other.
//!
//! The subjects take turns, round after round, so a slow spell of the machine falls on all of
//! them and the median over rounds drops it. Only one subject is alive at a time.

use std::time::Instant;

use crate::memory::live_bytes;
use crate::subject::Subject;
use crate::workload::enemy_distance;

/// Timings taken in one round: one per frame, or one per run of frames for a lone agent.
const SAMPLES: u32 = 200;
/// A lone agent's frame is shorter than the clock can resolve, so this many are timed as one.
const FRAMES_PER_RUN: u32 = 1_000;
/// Frames run before memory is read, so that buffers which ticking grows are included.
const SETTLING_FRAMES: u32 = 8;

/// A subject entered for a comparison.
pub struct Contender {
    /// The label in the report.
    pub name: String,
    rounds: usize,
    build: Box<dyn Fn(usize) -> Box<dyn Subject>>,
}

impl Contender {
    /// `build` makes a fresh subject with the given number of agents, once for each of `rounds`.
    pub fn new<S: Subject + 'static>(
        name: impl Into<String>,
        rounds: usize,
        build: impl Fn(usize) -> S + 'static,
    ) -> Self {
        let name = name.into();
        assert!(rounds > 0, "`{name}` needs at least one round");
        let build = Box::new(move |agents| Box::new(build(agents)) as Box<dyn Subject>);
        Self { name, rounds, build }
    }

    /// Heap bytes per agent, the 40 of its fields included. Uses a subject that is never timed.
    pub fn bytes_per_agent(&self, agents: usize) -> f64 {
        let bytes = live_bytes(|| {
            let mut subject = (self.build)(agents);
            for frame in 0..SETTLING_FRAMES {
                subject.sense(frame);
                subject.tick();
            }
            subject
        });
        bytes as f64 / agents as f64
    }

    fn run_round(&self, agents: usize) -> Measurement {
        let mut subject = (self.build)(agents);
        let samples: Vec<f64> = (0..SAMPLES)
            .map(|sample| match agents {
                1 => time_run(&mut *subject, sample),
                _ => time_frame(&mut *subject, sample) / agents as f64,
            })
            .collect();
        Measurement {
            worst_ns: samples.iter().copied().fold(0.0, f64::max),
            median_ns: median(samples),
            checksum: subject.checksum(),
        }
    }
}

/// One contender's result. Times are nanoseconds per agent-tick, and medians over the rounds.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    /// A round's median frame.
    pub median_ns: f64,
    /// A round's slowest frame; for a lone agent, its slowest run of frames.
    pub worst_ns: f64,
    /// The checksum after the last frame.
    pub checksum: i64,
}

/// Measures the contenders with `agents` agents each, and returns the results in their order.
///
/// Panics if a contender's rounds end in different checksums.
pub fn compare<'a>(
    contenders: impl IntoIterator<Item = &'a Contender>,
    agents: usize,
) -> Vec<Measurement> {
    let mut results: Vec<_> = contenders.into_iter().map(|c| (c, Vec::new())).collect();
    let most_rounds = results.iter().map(|(c, _)| c.rounds).max().unwrap_or(0);
    for round in 0..most_rounds {
        for (contender, rounds) in results.iter_mut().filter(|(c, _)| round < c.rounds) {
            rounds.push(contender.run_round(agents));
        }
    }
    let summaries = results.iter().map(|(c, rounds)| summarise(&c.name, rounds));
    summaries.collect()
}

fn summarise(name: &str, rounds: &[Measurement]) -> Measurement {
    let checksum = rounds[0].checksum;
    assert!(
        rounds.iter().all(|round| round.checksum == checksum),
        "the checksum of `{name}` changes from round to round"
    );
    Measurement {
        median_ns: median(rounds.iter().map(|round| round.median_ns).collect()),
        worst_ns: median(rounds.iter().map(|round| round.worst_ns).collect()),
        checksum,
    }
}

fn time_frame(subject: &mut dyn Subject, frame: u32) -> f64 {
    subject.sense(frame);
    nanoseconds(|| subject.tick())
}

fn time_run(subject: &mut dyn Subject, run: u32) -> f64 {
    let frames = run * FRAMES_PER_RUN..(run + 1) * FRAMES_PER_RUN;
    let distances: Vec<f32> = frames.map(|frame| enemy_distance(0, frame)).collect();
    nanoseconds(|| subject.replay(&distances)) / f64::from(FRAMES_PER_RUN)
}

fn nanoseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos() as f64
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
