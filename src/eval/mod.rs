//! Turning writes into results.
//!
//! Transforms, flags and each attribute own their columns and a [`Stale`](stale::Stale) set. A write
//! marks one slot. An update spreads the marks down the graph and sweeps over them, sources first.
//! A read in between recomputes the stale ancestors into a [`Memo`](memo::Memo), by the same rule.

mod aim;
mod anchors;
mod attributes;
mod blend;
mod flags;
mod memo;
mod place;
mod poses;
mod record;
mod stale;
mod sweep;
mod transforms;
mod update;
mod writes;

pub(crate) use attributes::{AnyValue, Attributes, Column, Stamp};
pub(crate) use flags::FlagColumn;
pub(crate) use record::Record;
pub(crate) use transforms::Transforms;
