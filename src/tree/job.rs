//! Leaves whose heavy part needs no agent, and so can run on another thread.

use std::cell::RefCell;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Mutex, PoisonError};

use super::custom::{Call, Hook, Hooks, Work};
use crate::blackboard::Table;
use crate::logic::{ActionReply, Agent, BoxError};
use crate::stage::{Workers, contain};

pub(crate) struct Job<Read, Compute, Write> {
    pub read: Read,
    pub work: Compute,
    pub write: Write,
}

/// The result of work done ahead, or the panic that ended it, kept until the job's turn.
type Prepared<Out> = Option<Receiver<Result<Out, BoxError>>>;

impl<In, Out, R, Read, Compute, Write> Hooks for Job<Read, Compute, Write>
where
    In: Send + 'static,
    Out: Send + 'static,
    R: ActionReply,
    Read: Fn(&mut Agent<'_>) -> In + Send + Sync,
    Compute: Fn(In) -> Out + Send + Sync,
    Write: Fn(&mut Agent<'_>, Out) -> R + Send + Sync,
{
    fn add_state(&self, table: &mut Table) -> u32 {
        table.add::<Prepared<Out>>().index() as u32
    }

    fn call(&self, hook: Hook, call: Call<'_, '_>) {
        let replies = &call.stage.env.scratch.replies;
        match hook {
            Hook::Next { .. } => call.each(|prepared: &mut Prepared<Out>, agent, row| {
                let output = match prepared.take() {
                    Some(result) => result.try_recv()??,
                    None => (self.work)((self.read)(agent)),
                };
                replies[row].set((self.write)(agent, output).into_status()? as u8);
                Ok(())
            }),
            // A fault in an earlier sibling can leave a result that is never written.
            Hook::Halt => call.each(|prepared: &mut Prepared<Out>, _, _| {
                *prepared = None;
                Ok(())
            }),
            _ => {}
        }
    }

    fn prepare<'h>(&'h self, call: Call<'_, '_>, work: &mut Vec<Work<'h>>) {
        let work = RefCell::new(work);
        call.each(|prepared: &mut Prepared<Out>, agent, _| {
            let (sender, receiver) = sync_channel(1);
            *prepared = Some(receiver);
            let input = contain(|| (self.read)(agent));
            work.borrow_mut().push(Box::new(move || {
                let output = input.and_then(|input| contain(|| (self.work)(input)));
                sender.send(output).expect("the agent holds the receiver until the work is done");
            }));
            Ok(())
        });
    }
}

/// Does all the work, on as many threads as there are.
pub(crate) fn work_off(workers: &Workers, work: Vec<Work<'_>>) {
    let threads = workers.count().min(work.len());
    let queue = Mutex::new(work.into_iter());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    workers.share(threads, || std::iter::from_fn(next).for_each(|work| work()));
}
