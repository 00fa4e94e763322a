//! A job under way: parts become whole profiles, which the job gets in order.

use std::collections::VecDeque;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::order::{Job, Order, Side, Survey};
use crate::profile::Profile;
use crate::report::Report;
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
    whole: bool,
}

pub struct Run<J: ?Sized> {
    pending: VecDeque<Pending>,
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
            issued: 0,
            sides: [None; 2],
            job,
        })
    }

    /// A model's orders, each with its number, without those whose profiles are remembered.
    pub fn begin(
        &mut self,
        model: usize,
        survey: Survey,
        memory: &mut Memory,
    ) -> Result<Vec<(usize, Order)>> {
        self.sides = [Some(&survey.target), survey.reference.as_ref()].map(|side| Some(side?.key));
        self.pending.clear();
        let orders = self.job.orders(model, survey)?;
        match self.issue(orders, memory)? {
            open if open.is_empty() => self.more(memory),
            open => Ok(open),
        }
    }

    /// What follows once all orders are closed. The model's turn is over when nothing does.
    pub fn more(&mut self, memory: &mut Memory) -> Result<Vec<(usize, Order)>> {
        loop {
            let orders = self.job.more()?;
            let done = orders.is_empty();
            let open = self.issue(orders, memory)?;
            if done || !open.is_empty() {
                return Ok(open);
            }
        }
    }

    fn issue(&mut self, orders: Vec<Order>, memory: &mut Memory) -> Result<Vec<(usize, Order)>> {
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
                whole,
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

    /// All parts of this order have been added.
    pub fn close(&mut self, number: usize, memory: &mut Memory) -> Result<()> {
        self.find(number)?.whole = true;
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
        while let Some(&Pending {
            whole: true, key, ..
        }) = self.pending.front()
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
