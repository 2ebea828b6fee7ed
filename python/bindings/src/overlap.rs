//! The engine of overlapping layers. Its model crosses as the fields of `gingham._methods.overlap.model`.

use gingham::overlap::{
    self, Background, Blocks, Density, Discriminant, Factors, Finding, Fitted, Frame, Kind, Layer,
    Margin, Overlap, Pattern, Settings, Side, Ties,
};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::binary::copy;
use crate::cells::{Cells, into_array, to_table};
use crate::errors::to_python;
use crate::prepared::Prepared;
use crate::runner::Runner;

#[derive(FromPyObject)]
pub struct ScaleIn<'py> {
    divergence: String,
    parameters: [f64; 2],
    means: PyReadonlyArray1<'py, f64>,
}

impl ScaleIn<'_> {
    fn to_kind(&self) -> PyResult<Kind> {
        Kind::named(&self.divergence, self.parameters).map_err(to_python)
    }
}

#[derive(FromPyObject)]
pub struct SettingsIn {
    patterns: Vec<String>,
    overlap: Option<String>,
    max_layers: Option<usize>,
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
pub struct BlocksIn<'py> {
    overlap: String,
    centre: f64,
    unit: f64,
    ties: f64,
    resolution: f32,
    level: f32,
    noise: f32,
    costs: PyReadonlyArray1<'py, f32>,
    rows: MarginIn<'py>,
    columns: MarginIn<'py>,
    covariate_effects: Option<PyReadonlyArray2<'py, f64>>,
    layers: Vec<LayerIn<'py>>,
}

impl BlocksIn<'_> {
    fn to_blocks(&self, kind: Kind) -> PyResult<Blocks> {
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
        let density = Density::new(self.noise, &copy(&self.costs)?).map_err(to_python)?;
        let margins = [margin(&self.rows)?, margin(&self.columns)?];
        Ok(Blocks {
            covariate_effects: self.covariate_effects.as_ref().map(to_table).transpose()?,
            frame: Frame {
                kind,
                centre: self.centre,
                unit: self.unit,
                ties: self.ties,
                resolution: self.resolution,
            },
            overlap: Overlap::named(&self.overlap).map_err(to_python)?,
            background: Background::new(kind, self.level, margins, density).map_err(to_python)?,
            layers: self.layers.iter().map(layer).collect::<PyResult<_>>()?,
        })
    }
}

#[pyfunction]
pub fn fit_overlap<'py>(
    py: Python<'py>,
    prepared: &Prepared,
    cells: Option<&Cells>,
    design: PyReadonlyArray2<f64>,
    settings: SettingsIn,
    restart: u64,
    runner: &Runner,
) -> PyResult<Bound<'py, PyDict>> {
    let patterns = settings.patterns.iter().map(|name| Pattern::named(name));
    let settings = Settings {
        patterns: patterns.collect::<gingham::runtime::Result<_>>().map_err(to_python)?,
        overlap: settings.overlap.as_deref().map(Overlap::named).transpose().map_err(to_python)?,
        max_layers: settings.max_layers.unwrap_or(usize::MAX),
        seed: settings.seed,
        restart,
    };
    let (matrix, design) = (&prepared.matrix, to_table(&design)?);
    let fit = prepared.explain(match cells.map(|cells| (cells, cells.summary())) {
        Some((cells, summary)) => cells.run(py, runner, |cells, control| {
            overlap::fit(matrix, Some((cells, summary)), &design, &settings, control)
        }),
        None => runner.run(py, |control| overlap::fit(matrix, None, &design, &settings, control)),
    })?;
    let fields = PyDict::new(py);
    fields
        .set_item("scale", (fit.kind.name(), fit.kind.parameters(), fit.means.into_pyarray(py)))?;
    match fit.fitted {
        Fitted::Blocks(blocks) => fields.set_item("blocks", from_blocks(py, *blocks)?)?,
        Fitted::Factors(factors) => fields.set_item("factors", from_factors(py, *factors)?)?,
    }
    let findings = fit.findings.into_iter().map(|finding| from_finding(py, finding));
    fields.set_item("findings", findings.collect::<PyResult<Vec<_>>>()?)?;
    fields.set_item("ranking", fit.ranking)?;
    fields.set_item("history", fit.history)?;
    fields.set_item("is_cut_short", fit.is_cut_short)?;
    Ok(fields)
}

fn from_layer(py: Python<'_>, layer: Layer) -> PyResult<Bound<'_, PyTuple>> {
    let [rows, columns] = layer.sides.map(|Side { members, shifts, slopes }| {
        (members.into_pyarray(py), shifts.into_pyarray(py), slopes.into_pyarray(py))
    });
    (layer.pattern.name(), layer.level, layer.noise, rows, columns).into_pyobject(py)
}

fn from_finding(py: Python<'_>, finding: Finding) -> PyResult<Bound<'_, PyTuple>> {
    (
        from_layer(py, finding.layer)?,
        finding.saving,
        finding.evidence.map(|side| side.into_pyarray(py)),
        finding.differences.into_pyarray(py),
        finding.activities.into_pyarray(py),
        finding.weights.into_pyarray(py),
        finding.projection.into_pyarray(py),
        finding.baseline.into_pyarray(py),
    )
        .into_pyobject(py)
}

fn from_blocks(py: Python<'_>, blocks: Blocks) -> PyResult<Bound<'_, PyDict>> {
    let Blocks { frame, overlap, background, covariate_effects, layers } = blocks;
    let margin = |Margin { offsets, log_scales, blanks, ties }| {
        let ties = ties
            .into_iter()
            .map(|ties| (ties.values.into_pyarray(py), ties.shares.into_pyarray(py)));
        let ties: Vec<_> = ties.collect();
        (offsets.into_pyarray(py), log_scales.into_pyarray(py), blanks.into_pyarray(py), ties)
    };
    let fields = PyDict::new(py);
    fields.set_item("overlap", overlap.name())?;
    for (name, value) in [("centre", frame.centre), ("unit", frame.unit), ("ties", frame.ties)] {
        fields.set_item(name, value)?;
    }
    fields.set_item("resolution", frame.resolution)?;
    fields.set_item("level", background.level)?;
    fields.set_item("noise", background.density.scale)?;
    fields.set_item("costs", PyArray1::from_iter(py, background.density.costs()))?;
    fields.set_item("margins", background.margins.map(margin))?;
    let effects = covariate_effects.map(|effects| into_array(py, effects)).transpose()?;
    fields.set_item("covariate_effects", effects)?;
    let layers = layers.into_iter().map(|layer| from_layer(py, layer));
    fields.set_item("layers", layers.collect::<PyResult<Vec<_>>>()?)?;
    Ok(fields)
}

fn from_factors(py: Python<'_>, factors: Factors) -> PyResult<Bound<'_, PyDict>> {
    let Factors { discriminants, depths, offsets, weights, terms: [left, right] } = factors;
    let fields = PyDict::new(py);
    let [thresholds, precisions] =
        [|rule: &Discriminant| rule.threshold, |rule: &Discriminant| rule.precision]
            .map(|field| PyArray1::from_iter(py, discriminants.iter().map(field)));
    fields.set_item("thresholds", thresholds)?;
    fields.set_item("precisions", precisions)?;
    fields.set_item("depths", depths.into_pyarray(py))?;
    fields.set_item("offsets", offsets.map(|side| side.into_pyarray(py)))?;
    fields.set_item("weights", weights.map(|side| side.into_pyarray(py)))?;
    fields.set_item("terms", [into_array(py, left)?, into_array(py, right)?])?;
    Ok(fields)
}

#[pyfunction]
pub fn place_in_overlap<'py>(
    py: Python<'py>,
    cells: &Cells,
    design: PyReadonlyArray2<f64>,
    scale: ScaleIn<'py>,
    blocks: BlocksIn<'py>,
    runner: &Runner,
) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
    let (blocks, design) = (blocks.to_blocks(scale.to_kind()?)?, to_table(&design)?);
    let placed = cells
        .run(py, runner, |cells, control| overlap::place_rows(cells, &design, &blocks, control))?;
    Ok(placed.into_iter().map(|evidence| evidence.into_pyarray(py)).collect())
}

#[pyfunction]
pub fn project_in_overlap<'py>(
    py: Python<'py>,
    cells: &Cells,
    scale: ScaleIn<'py>,
    projection: PyReadonlyArray2<f64>,
    runner: &Runner,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (kind, means, projection) = (scale.to_kind()?, copy(&scale.means)?, to_table(&projection)?);
    let sums = cells.run(py, runner, |cells, control| {
        overlap::project(cells, kind, &means, &projection, control)
    })?;
    into_array(py, sums)
}
