//! Shares a tree's tasks among threads, and puts their sets back in depth-first order.
//!
//! A thread takes the earliest task that is free and gives back what is left after a short turn.
//! So no large branch stays with one thread, few sets wait for earlier ones, and the search can
//! pause between any two turns.

use std::sync::Mutex;

use rayon::Scope;

use super::walk::{Task, Turn, Walker};
use crate::itemsets::output::{Batch, Itemsets, Usage};
use crate::itemsets::query::{Limits, Plan};
use crate::kernels::Kernels;
use crate::runtime::{Control, Error, Result, lock};

/// When each thread has this many bytes of sets waiting, all wait for the earliest task.
const MAX_BACKLOG: u64 = 1 << 22;

#[derive(Debug)]
enum Slot {
    Free(Task),
    Taken(u64),
    Done(Batch),
}

#[derive(Debug)]
pub(super) struct Queue {
    /// The rest of the tree, last first.
    slots: Vec<Slot>,
    /// The sets before those. A thread takes them out while it adds to them.
    pub found: Option<Itemsets>,
    pub usage: Usage,
    /// The bytes in finished slots.
    backlog: u64,
    /// The bytes that have gone on to `found`.
    passed: u64,
    n_turns: u64,
    n_workers: usize,
    failure: Option<Error>,
}

impl Queue {
    pub fn new(first: Batch, task: Task, n_columns: usize, limits: Limits) -> Result<Self> {
        let (mut found, mut usage) = (Itemsets::empty(n_columns), Usage::default());
        usage.record(&first, 0, limits)?;
        found.append(&first)?;
        let (backlog, passed, n_turns, n_workers, failure) = Default::default();
        let (slots, found) = (vec![Slot::Free(task)], Some(found));
        Ok(Self { slots, found, usage, backlog, passed, n_turns, n_workers, failure })
    }

    pub fn is_over(&self) -> bool {
        self.slots.is_empty()
    }

    /// Whether to leave the rest of the tree for lack of time. The first turn is always taken.
    pub fn is_late(&self, control: &Control) -> bool {
        self.n_turns > 0 && !self.is_over() && control.is_late()
    }

    pub fn share_left(&self) -> f64 {
        let share = |slot: &Slot| if let Slot::Free(task) = slot { task.progress() } else { 0.0 };
        self.slots.iter().map(share).sum()
    }

    /// Searches to the end or the deadline, or until `enough` more bytes of sets are found.
    pub fn run<K: Kernels>(
        &mut self,
        kernels: K,
        plan: Plan,
        enough: u64,
        control: &Control,
    ) -> Result<()> {
        (self.passed, self.n_workers) = (0, 1);
        let (queue, idle) = (Mutex::new(&mut *self), Mutex::default());
        let workers = Workers { kernels, plan, enough, control, queue, idle };
        rayon::scope(|scope| workers.work(scope));
        drop(workers);
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// The earliest free task. It is halved if other threads would be left without one.
    fn take(&mut self, n_threads: usize) -> Option<(u64, Task)> {
        let mut free = self.free(n_threads);
        let (at, is_scarce) = (free.next()?, 1 + free.take(n_threads).count() < n_threads);
        self.n_turns += 1;
        let Slot::Free(mut task) =
            std::mem::replace(&mut self.slots[at], Slot::Taken(self.n_turns))
        else {
            unreachable!("the slot was free")
        };
        if is_scarce && task.branches.len() > 1 {
            self.slots.insert(at, Slot::Free(task.halve()));
        }
        Some((self.n_turns, task))
    }

    /// The slots whose tasks may be taken, earliest first.
    fn free(&self, n_threads: usize) -> impl Iterator<Item = usize> {
        let reach = if self.backlog > MAX_BACKLOG * n_threads as u64 { 1 } else { usize::MAX };
        (0..self.slots.len())
            .rev()
            .take(reach)
            .filter(|&at| matches!(self.slots[at], Slot::Free(_)))
    }

    fn give_back(&mut self, number: u64, turn: Turn, limits: Limits) -> Result<()> {
        self.usage.record(&turn.batch, turn.work, limits)?;
        let at =
            self.slots.iter().rposition(|slot| matches!(slot, Slot::Taken(own) if *own == number));
        let at = at.expect("a turn keeps its slot");
        self.backlog += turn.batch.bytes();
        let done = (turn.batch.bytes() > 0).then_some(Slot::Done(turn.batch));
        self.slots.splice(at..=at, turn.rest.into_iter().map(Slot::Free).chain(done));
        Ok(())
    }
}

/// The threads of one run.
struct Workers<'a, K> {
    kernels: K,
    plan: Plan,
    enough: u64,
    control: &'a Control,
    queue: Mutex<&'a mut Queue>,
    /// Walkers between tasks. Their buffers are worth keeping.
    idle: Mutex<Vec<Walker<K>>>,
}

impl<K: Kernels> Workers<'_, K> {
    /// Takes turns while there are any, and calls for help when there are more.
    fn work<'s>(&'s self, scope: &Scope<'s>) {
        let n_threads = rayon::current_num_threads();
        let spare = lock(&self.idle).pop();
        let mut walker = spare.unwrap_or_else(|| Walker::new(self.kernels, self.plan));
        let mut queue = lock(&self.queue);
        while queue.failure.is_none() && queue.passed < self.enough {
            if queue.is_late(self.control) {
                break;
            }
            let Some((number, task)) = queue.take(n_threads) else { break };
            if queue.n_workers < n_threads && queue.free(n_threads).next().is_some() {
                queue.n_workers += 1;
                scope.spawn(|scope| self.work(scope));
            }
            drop(queue);
            if let Err(error) = self.take_turn(&mut walker, number, task) {
                lock(&self.queue).failure.get_or_insert(error);
            }
            queue = lock(&self.queue);
        }
        queue.n_workers -= 1;
        lock(&self.idle).push(walker);
    }

    fn take_turn(&self, walker: &mut Walker<K>, number: u64, task: Task) -> Result<()> {
        self.control.check()?;
        let turn = walker.take_turn(&task)?;
        self.control.advance(task.progress() - turn.rest.iter().map(Task::progress).sum::<f64>());
        let mut queue = lock(&self.queue);
        queue.give_back(number, turn, self.plan.options.limits)?;
        // Fresh memory is slow to write, so the others carry on meanwhile.
        while let Some(mut found) = queue.found.take() {
            let Some(Slot::Done(batch)) = queue.slots.pop_if(|slot| matches!(slot, Slot::Done(_)))
            else {
                queue.found = Some(found);
                break;
            };
            queue.backlog -= batch.bytes();
            queue.passed += batch.bytes();
            drop(queue);
            found.append(&batch)?;
            queue = lock(&self.queue);
            queue.found = Some(found);
        }
        Ok(())
    }
}
