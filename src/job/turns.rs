//! Cuts a target's and a reference's orders into rounds, after each of which drift may show.

use std::collections::{BTreeSet, VecDeque};

use super::order::{Order, Side};
use crate::analysis::LOOKS;
use crate::stats::draw::scattered;

/// A look is worth its time while the larger order has this many times its samples.
const WORTHWHILE: usize = 2;

/// Orders with their numbers.
pub type Orders = Vec<(usize, Order)>;

/// One round for each look, and a last one with all that is left of every order.
pub fn rounds(mut orders: Orders, seed: u32) -> VecDeque<Orders> {
    let size = |(_, order): &(usize, Order)| order.positions.iter().len();
    let largest = orders.iter().map(size).max().unwrap_or(0);
    let ends = Vec::from_iter(LOOKS.into_iter().filter(|end| WORTHWHILE * end <= largest));
    let mut rounds = VecDeque::from(vec![Vec::new(); ends.len()]);
    for (number, order) in &mut orders {
        let all = Vec::from_iter(order.positions.iter());
        // Two sides that are one set would otherwise start with the same samples.
        let seed = seed.wrapping_add(u32::from(order.work.side == Side::Reference));
        let drawn = scattered(all.len(), ends.last().copied().unwrap_or(0), seed);
        let starts = [0].into_iter().chain(ends.iter().copied());
        for ((start, &end), round) in starts.zip(&ends).zip(&mut rounds) {
            let places = BTreeSet::from_iter(drawn.iter().take(end).skip(start));
            if !places.is_empty() {
                let mut part = order.clone();
                part.positions = Vec::from_iter(places.into_iter().map(|&at| all[at])).into();
                part.work.partial = true;
                round.push((*number, part));
            }
        }
        let drawn = BTreeSet::from_iter(drawn.into_iter().map(|at| all[at]));
        order.positions = Vec::from_iter(all.into_iter().filter(|at| !drawn.contains(at))).into();
    }
    // A saved profile has no samples to observe, and the first look needs it.
    let used = BTreeSet::from_iter(rounds.iter().flatten().map(|(number, _)| *number));
    if let Some(first) = rounds.front_mut() {
        first.extend(orders.extract_if(.., |(number, _)| !used.contains(number)));
    }
    rounds.push_back(orders);
    rounds
}
