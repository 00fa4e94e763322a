//! A job under way: parts become whole profiles, which the job gets in order.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::order::{Job, Order, Side, Survey};
use super::turns::{Orders, rounds};
use crate::profile::Profile;
use crate::report::{EarlyVerdict, Report};
use crate::{Error, Result};

/// Enough for both sides of the last check, stress test and timeline.
const REMEMBERED: usize = 6;

/// Whole profiles that later jobs need not observe again, the least recently used first.
#[derive(Default)]
pub struct Memory(VecDeque<(u64, Arc<Profile>)>);

impl Memory {
    fn recall(&self, key: u64) -> Option<Arc<Profile>> {
        let (_, profile) = self.0.iter().find(|(known, _)| *known == key)?;
        Some(Arc::clone(profile))
    }

    fn remember(&mut self, key: u64, profile: &Arc<Profile>) {
        self.0.retain(|(known, _)| *known != key);
        self.0.push_back((key, Arc::clone(profile)));
        if self.0.len() > REMEMBERED {
            self.0.pop_front();
        }
    }
}

/// An order that the job has yet to take.
struct Pending {
    number: usize,
    /// It is of the target, as the model sees it.
    plain: bool,
    /// Where it is worth remembering.
    key: Option<u64>,
    profile: Option<Arc<Profile>>,
    /// How many times it has yet to be closed.
    open: usize,
}

/// Orders that can be carried out side by side.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Round {
    /// Each with its number. The model's turn is over when there are none.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "[number, Order][]"))]
    pub orders: Orders,
    /// For progress: the samples of the rounds that led up to it, and those of all that belong together.
    pub done: usize,
    pub total: usize,
}

pub struct Run<J: ?Sized> {
    pending: VecDeque<Pending>,
    /// The rounds that are yet to be handed out, and the samples of those that were.
    rounds: VecDeque<Orders>,
    done: usize,
    /// The first orders' profiles as the last round left them, while a verdict is worth looking for.
    glimpse: Option<[Arc<Profile>; 2]>,
    looking: bool,
    /// No number is given twice, so a late part of a model that failed reaches no other.
    issued: usize,
    /// The keys of the current model's target and reference.
    sides: [Option<u64>; 2],
    pub job: Box<J>,
}

impl<J: Job + ?Sized> Run<J> {
    pub fn new(job: Box<J>) -> Result<Self> {
        (0..job.models()).try_for_each(|model| job.needs(model).options.validate())?;
        Ok(Self {
            pending: VecDeque::new(),
            rounds: VecDeque::new(),
            done: 0,
            glimpse: None,
            looking: false,
            issued: 0,
            sides: [None; 2],
            job,
        })
    }

    /// A model's first round, without the orders whose profiles are remembered.
    pub fn begin(&mut self, model: usize, survey: Survey, memory: &mut Memory) -> Result<Round> {
        self.sides = [Some(&survey.target), survey.reference.as_ref()].map(|side| Some(side?.key));
        self.pending.clear();
        let orders = self.job.orders(model, survey)?;
        let open = self.issue(orders, memory)?;
        // A remembered target has gone to the job already, which then has little left to wait for.
        self.looking = self.job.previews() && self.pending.len() == 2;
        self.rounds = match self.looking {
            true => rounds(open, self.job.needs(model).options.seed),
            false => VecDeque::from([open]),
        };
        for order in self.pending.iter_mut().filter(|_| self.looking) {
            let parts = self.rounds.iter().flatten();
            order.open = parts.filter(|(number, _)| *number == order.number).count();
        }
        (self.done, self.glimpse) = (0, None);
        self.more(memory)
    }

    /// What follows once all orders so far are closed.
    pub fn more(&mut self, memory: &mut Memory) -> Result<Round> {
        let so_far = |place: usize| self.pending.get(place)?.profile.clone();
        self.glimpse = (so_far(0).zip(so_far(1)).map(Into::into))
            .filter(|_| self.looking && !self.rounds.is_empty());
        while self.rounds.front().is_none_or(Vec::is_empty) {
            let orders = self.job.more()?;
            let finished = orders.is_empty();
            (self.rounds, self.done) = ([self.issue(orders, memory)?].into(), 0);
            if finished {
                break;
            }
        }
        let size = |orders: &Orders| -> usize {
            orders.iter().map(|(_, it)| it.positions.iter().len()).sum()
        };
        let (done, left) = (self.done, self.rounds.iter().map(size).sum::<usize>());
        let orders = self.rounds.pop_front().unwrap_or_default();
        self.done += size(&orders);
        Ok(Round {
            orders,
            done,
            total: done + left,
        })
    }

    /// The drift that the rounds before the current one show for certain. A job has at most one.
    pub fn verdict(&mut self) -> Option<EarlyVerdict> {
        let [target, reference] = self.glimpse.take()?;
        let verdict = self.job.verdict(&target, &reference);
        self.looking = verdict.is_none();
        if !self.looking {
            // With nothing more to look for, no worker need wait for the end of a round.
            self.rounds = [self.rounds.drain(..).flatten().collect()].into();
        }
        verdict
    }

    fn issue(&mut self, orders: Vec<Order>, memory: &mut Memory) -> Result<Orders> {
        let mut open = Vec::new();
        for order in orders {
            let facts = (
                self.sides[order.work.side as usize],
                &order.work,
                &order.positions,
            );
            let key = order
                .reusable
                .then(|| xxh3_64(format!("{facts:?}").as_bytes()));
            let profile = key.and_then(|key| memory.recall(key));
            let (number, whole) = (self.issued, profile.is_some());
            self.issued += 1;
            self.pending.push_back(Pending {
                number,
                plain: order.work.side == Side::Target && order.work.restating.is_none(),
                key,
                profile,
                open: usize::from(!whole),
            });
            if !whole {
                open.push((number, order));
            }
        }
        self.deliver(memory)?;
        Ok(open)
    }

    /// Merges a part of an order, and returns the blank for the next one.
    pub fn add(&mut self, number: usize, part: Arc<Profile>) -> Result<Profile> {
        let profile = match &mut self.find(number)?.profile {
            Some(profile) => {
                Arc::make_mut(profile).merge("a part", Arc::unwrap_or_clone(part))?;
                profile
            }
            empty => empty.insert(part),
        };
        Ok(profile.blank())
    }

    /// All that this round has of an order has been added.
    pub fn close(&mut self, number: usize, memory: &mut Memory) -> Result<()> {
        let order = self.find(number)?;
        order.open = order.open.saturating_sub(1);
        self.deliver(memory)
    }

    pub fn early(&self) -> Option<Report> {
        let first = self.pending.front().filter(|order| order.plain)?;
        self.job.early(first.profile.as_deref()?)
    }

    fn find(&mut self, number: usize) -> Result<&mut Pending> {
        let first = self.pending.front().map_or(0, |order| order.number);
        let found = number
            .checked_sub(first)
            .and_then(|place| self.pending.get_mut(place));
        found.ok_or_else(|| {
            Error::new(
                "the job",
                format!("has no open order {number}"),
                "Please report it",
            )
        })
    }

    fn deliver(&mut self, memory: &mut Memory) -> Result<()> {
        while let Some(&Pending { open: 0, key, .. }) = self.pending.front()
            && let Some(profile) = self.pending.pop_front().and_then(|order| order.profile)
        {
            if let Some(key) = key {
                memory.remember(key, &profile);
            }
            self.job.take(profile)?;
        }
        Ok(())
    }
}

/// For a job that is finished before it has its profiles.
pub(super) fn unfinished() -> Error {
    Error::new(
        "the job",
        "has orders that were not carried out",
        "Please report it",
    )
}
