//! New rows under a fitted model.

use super::model::basis::{Basis, Term};
use super::model::divergence::Divergence;
use super::model::fitted::Model;
use super::model::problem::Problem;
use super::steps::refit::{backfit_effects, summarise_effects};
use super::steps::side::Memberships;
use super::steps::state::{State, first_effects, new_side};
use crate::matrix::{Axis, Cells, Summary, Table};
use crate::runtime::memory::zeros;
use crate::runtime::{Control, Error, Result};

/// With holes, a row's effect and its memberships depend on each other, so they take turns.
const MAX_TURNS: usize = 30;

pub(super) fn predict<D: Divergence>(
    cells: Cells,
    summary: Summary,
    basis: Basis,
    model: Model,
    control: &Control,
) -> Result<(Table, f64)> {
    let Model { frame, temperature, blocks, column_memberships, column_effects } = model;
    let (n_rows, n_columns) = (cells.len(Axis::Rows), cells.len(Axis::Columns));
    let (height, width) = (blocks.height(), blocks.width());
    let shape = [column_memberships.height(), column_effects.height(), column_memberships.width()];
    if shape != [n_columns, n_columns, width] || height == 0 {
        return Err(Error::Invalid("the model does not suit this matrix".into()));
    }
    let problem = &Problem::new::<D>(cells, summary, basis, Some(frame), control)?;

    let even = Table::from_fn(n_rows, height, |_, _| 1.0 / height as f64)?;
    let rows = Memberships { n_clusters: height, labels: zeros(n_rows)?, shares: Some(even) };
    let shares = Some(column_memberships);
    let columns = Memberships { n_clusters: width, labels: zeros(n_columns)?, shares };
    let sides = [
        new_side(problem, Axis::Rows, rows, &first_effects::<D>(problem, Axis::Rows)?, width)?,
        new_side(problem, Axis::Columns, columns, &column_effects, height)?,
    ];
    let mut state = State { sides, blocks, inertia: 0.0 };
    state.sides[1].update_moments(control)?;
    state.update_sums(problem, Axis::Rows, None)?;

    let has_effects = problem.term(Axis::Rows) != Term::Absent;
    for _ in 0..if has_effects { MAX_TURNS } else { 1 } {
        if has_effects {
            let [rows, columns] = &mut state.sides;
            backfit_effects::<D>(problem, Axis::Rows, rows, columns, &state.blocks)?;
        }
        if temperature == 0.0 && state.sides[0].memberships.shares.take().is_some() {
            state.assign::<D>(problem, Axis::Rows, temperature)?;
        } else if state.assign::<D>(problem, Axis::Rows, temperature)? < 1e-13 {
            break;
        }
    }

    state.update_sums(problem, Axis::Columns, None)?;
    for axis in Axis::BOTH {
        summarise_effects::<D>(problem, axis, &mut state.sides[axis as usize])?;
    }
    let inertia = state.block_sums::<D>(problem, Axis::Rows)?.inertia::<D>(
        problem,
        &state.sides,
        &state.blocks,
    );
    Ok((state.sides[0].memberships.take_shares()?, inertia))
}
