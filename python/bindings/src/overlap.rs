//! The engine of overlapping layers. Its model crosses as the fields of `gingham._overlap.model`.

use gingham::overlap::{
    self, Background, Belonging, Density, Fitted, Frame, Layer, Margin, Overlap, Pattern, Settings,
    Side, Ties,
};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::binary::copy;
use crate::cells::Cells;
use crate::errors::to_python;
use crate::runner::Runner;

type Vector<'py> = Bound<'py, PyArray1<f64>>;

#[derive(FromPyObject)]
pub struct SettingsIn {
    patterns: Vec<String>,
    overlap: Option<String>,
    max_layers: usize,
    seed: u64,
}

#[derive(FromPyObject)]
struct SideIn<'py> {
    members: PyReadonlyArray1<'py, u32>,
    shifts: PyReadonlyArray1<'py, f32>,
    slopes: PyReadonlyArray1<'py, f32>,
}

#[derive(FromPyObject)]
struct LayerIn<'py> {
    pattern: String,
    level: f32,
    noise: f32,
    rows: SideIn<'py>,
    columns: SideIn<'py>,
}

#[derive(FromPyObject)]
struct MarginIn<'py> {
    offsets: PyReadonlyArray1<'py, f32>,
    log_scales: PyReadonlyArray1<'py, f32>,
    blanks: PyReadonlyArray1<'py, u32>,
    ties: Vec<(PyReadonlyArray1<'py, f32>, PyReadonlyArray1<'py, f32>)>,
}

#[derive(FromPyObject)]
pub struct ModelIn<'py> {
    overlap: String,
    centre: f64,
    unit: f64,
    ties: f64,
    resolution: f32,
    level: f32,
    scale: f32,
    costs: PyReadonlyArray1<'py, f32>,
    rows: MarginIn<'py>,
    columns: MarginIn<'py>,
    layers: Vec<LayerIn<'py>>,
}

impl ModelIn<'_> {
    fn to_fitted(&self) -> PyResult<Fitted> {
        let side = |side: &SideIn| -> PyResult<Side> {
            let SideIn { members, shifts, slopes } = side;
            Ok(Side { members: copy(members)?, shifts: copy(shifts)?, slopes: copy(slopes)? })
        };
        let layer = |LayerIn { pattern, level, noise, rows, columns }: &LayerIn| {
            let pattern = Pattern::named(pattern).map_err(to_python)?;
            Ok(Layer {
                pattern,
                level: *level,
                noise: *noise,
                sides: [side(rows)?, side(columns)?],
            })
        };
        let margin =
            |MarginIn { offsets, log_scales, blanks, ties }: &MarginIn| -> PyResult<Margin> {
                let ties = ties.iter().map(|(values, shares)| {
                    Ok(Ties { values: copy(values)?, shares: copy(shares)? })
                });
                Ok(Margin {
                    offsets: copy(offsets)?,
                    log_scales: copy(log_scales)?,
                    blanks: copy(blanks)?,
                    ties: ties.collect::<PyResult<_>>()?,
                })
            };
        let density = Density::new(self.scale, &copy(&self.costs)?).map_err(to_python)?;
        let margins = [margin(&self.rows)?, margin(&self.columns)?];
        Ok(Fitted {
            frame: Frame {
                centre: self.centre,
                unit: self.unit,
                ties: self.ties,
                resolution: self.resolution,
            },
            overlap: Overlap::named(&self.overlap).map_err(to_python)?,
            background: Background::new(self.level, margins, density).map_err(to_python)?,
            layers: self.layers.iter().map(layer).collect::<PyResult<_>>()?,
        })
    }
}

#[pyfunction]
pub fn fit_overlap<'py>(
    py: Python<'py>,
    cells: &Cells,
    settings: SettingsIn,
    restart: u64,
    runner: &Runner,
) -> PyResult<Bound<'py, PyDict>> {
    let patterns = settings.patterns.iter().map(|name| Pattern::named(name));
    let settings = Settings {
        patterns: patterns.collect::<gingham::Result<_>>().map_err(to_python)?,
        overlap: settings.overlap.as_deref().map(Overlap::named).transpose().map_err(to_python)?,
        max_layers: settings.max_layers,
        seed: settings.seed,
        restart,
    };
    let survey = cells.survey();
    let fit =
        cells.run(py, runner, |cells, control| overlap::fit(cells, survey, &settings, control))?;
    let Fitted { frame, overlap, background, layers, .. } = fit.fitted;

    let side = |Side { members, shifts, slopes }| {
        (members.into_pyarray(py), shifts.into_pyarray(py), slopes.into_pyarray(py))
    };
    let layer =
        |Layer { pattern, level, noise, sides }| (pattern.name(), level, noise, sides.map(side));
    let margin = |Margin { offsets, log_scales, blanks, ties }| {
        let ties = ties
            .into_iter()
            .map(|ties| (ties.values.into_pyarray(py), ties.shares.into_pyarray(py)));
        let ties: Vec<_> = ties.collect();
        (offsets.into_pyarray(py), log_scales.into_pyarray(py), blanks.into_pyarray(py), ties)
    };
    let belonging = |found: Belonging| (found.evidence.into_pyarray(py), side(found.side));
    let belongings = fit.belongings.into_iter().map(|sides| sides.map(belonging));
    let fields = PyDict::new(py);
    fields.set_item("overlap", overlap.name())?;
    for (name, value) in [("centre", frame.centre), ("unit", frame.unit), ("ties", frame.ties)] {
        fields.set_item(name, value)?;
    }
    fields.set_item("resolution", frame.resolution)?;
    fields.set_item("is_cut_short", fit.is_cut_short)?;
    fields.set_item("level", background.level)?;
    fields.set_item("scale", background.density.scale)?;
    fields.set_item("knots", PyArray1::from_iter(py, Density::knots()))?;
    fields.set_item("costs", PyArray1::from_iter(py, background.density.costs()))?;
    fields.set_item("margins", background.margins.map(margin))?;
    fields.set_item("layers", layers.into_iter().map(layer).collect::<Vec<_>>())?;
    fields.set_item("belongings", belongings.collect::<Vec<_>>())?;
    fields.set_item("savings", fit.savings)?;
    fields.set_item("history", fit.history)?;
    Ok(fields)
}

#[pyfunction]
pub fn place_in_overlap<'py>(
    py: Python<'py>,
    cells: &Cells,
    model: ModelIn<'py>,
    runner: &Runner,
) -> PyResult<Vec<Vector<'py>>> {
    let fitted = model.to_fitted()?;
    let placed =
        cells.run(py, runner, |cells, control| overlap::place_rows(cells, &fitted, control))?;
    Ok(placed.into_iter().map(|rows| rows.evidence.into_pyarray(py)).collect())
}
