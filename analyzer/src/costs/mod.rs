//! The cost of each call, from laps that were measured by cuts.
//!
//! A stretch between two cuts takes a constant, which is what a cut costs, and the costs of its calls. Costly calls had
//! stretches to themselves. The rest are pooled into *units* of like calls, whose costs are fitted to all stretches.
//!
//! - `stretches`: the laps as stretches.
//! - `units`: which calls share an unknown.
//! - `fit`: the least-squares fit for the stretches of one pass, or for those outside all passes.
//! - `contexts`: that fit's equations, and each call's share of its stretch.
//! - `passes`: loads and stores. `latency`: the time that work takes to start and finish.
//! - `refine`: all of that for a run, and its samples with the fitted costs in them.

mod contexts;
mod fit;
mod latency;
mod passes;
mod refine;
mod stretches;
mod units;

pub use passes::PassCost;
pub use refine::{Fitted, Refined};
