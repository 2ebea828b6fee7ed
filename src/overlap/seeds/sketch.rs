//! The residuals in a byte each: coarse, but quick enough to try hundreds of starts on.

use rand::RngExt;
use rayon::prelude::*;

use crate::kernels::Simd;
use crate::kernels::lanes::{Lanes, WIDTH, at_least, at_most, lanes};
use crate::matrix::Axis;
use crate::overlap::likelihood::Likelihood;
use crate::overlap::model::layer::Rectangle;
use crate::overlap::model::view::View;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::rng::Rng;

/// Steps to a standard deviation. Residuals are clipped at about four, which limits outliers.
const STEPS: f32 = 31.0;
/// A sparse matrix with more cells is sketched in part, so that memory follows its stored ones.
const MAX_UNSTORED_CELLS: usize = 1 << 24;
const FIBERS_PER_TASK: usize = 64;

pub(crate) struct Sketch {
    /// The fibers of the matrix that it holds.
    fibers: Rectangle,
    /// The fibers of each axis, each padded to whole tiles.
    planes: [Vec<[i8; WIDTH]>; 2],
    simd: Simd,
}

impl Sketch {
    pub fn new(view: &View, rng: &mut Rng) -> Result<Self> {
        let fibers = choose_fibers(view, rng)?;
        let planes = [draw(view, &fibers, Axis::Rows)?, draw(view, &fibers, Axis::Columns)?];
        Ok(Self { fibers, planes, simd: view.data.simd })
    }

    pub fn len(&self, axis: Axis) -> usize {
        self.fibers[axis].len()
    }

    /// The fibers of the matrix at some `positions` in the sketch.
    pub fn rectangle(&self, mut positions: Rectangle) -> Rectangle {
        for (side, fibers) in positions.iter_mut().zip(&self.fibers) {
            side.iter_mut().for_each(|at| *at = fibers[*at as usize]);
            side.sort_unstable();
        }
        positions
    }

    /// Where some of the fibers that it holds lie in it.
    pub fn positions(&self, members: [&[u32]; 2]) -> Rectangle {
        Axis::BOTH.map(|axis| {
            let position =
                |fiber: &u32| self.fibers[axis].partition_point(|held| held < fiber) as u32;
            members[axis].iter().map(position).collect()
        })
    }

    /// Makes `sums` the weighted sum of some fibers that cross `axis`, in standard deviations.
    pub fn project(&self, axis: Axis, weights: &[(u32, f32)], sums: &mut Vec<f32>) {
        let (plane, n_tiles) = (&self.planes[axis.other()], self.len(axis).div_ceil(WIDTH));
        let fiber = |fiber: u32| plane[fiber as usize * n_tiles..][..n_tiles].as_flattened();
        sums.clear();
        sums.resize(n_tiles * WIDTH, 0.0);
        self.simd.enter(
            #[inline(always)]
            || {
                for some in weights.chunks(4) {
                    let term = |at: usize| match some.get(at) {
                        Some(&(member, weight)) => (fiber(member), weight / STEPS),
                        None => (fiber(0), 0.0),
                    };
                    add_four(sums, [term(0), term(1), term(2), term(3)]);
                }
            },
        );
        sums.truncate(self.len(axis));
    }
}

#[inline(always)]
fn add_four(sums: &mut [f32], [a, b, c, d]: [(&[i8], f32); 4]) {
    for ((((sum, &p), &q), &r), &s) in sums.iter_mut().zip(a.0).zip(b.0).zip(c.0).zip(d.0) {
        *sum +=
            (f32::from(p) * a.1 + f32::from(q) * b.1) + (f32::from(r) * c.1 + f32::from(s) * d.1);
    }
}

/// All the fibers if they fit, and otherwise a draw that favours the fuller ones.
fn choose_fibers(view: &View, rng: &mut Rng) -> Result<Rectangle> {
    let (planes, shape) = (&view.data.planes, view.data.shape());
    let room = MAX_UNSTORED_CELLS.max(planes.n_stored());
    let short = shape[0].min(shape[1]).min(room.isqrt());
    let longer = view.data.longer_axis();
    let mut choose = |axis: Axis| -> Result<Vec<u32>> {
        if shape[0] * shape[1] <= room {
            return collect(view.data.all_fibers[axis].iter().copied());
        }
        let mut keyed = collect((0..shape[axis]).map(|fiber| {
            let fullness = planes.stored(axis, fiber).len() as f32;
            (-rng.random_range(1e-9..1f32).ln() / fullness, fiber as u32)
        }))?;
        keyed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        keyed.truncate(if axis == longer { room / short } else { short });
        keyed.sort_unstable_by_key(|&(_, fiber)| fiber);
        collect(keyed.iter().map(|&(_, fiber)| fiber))
    };
    Ok([choose(Axis::Rows)?, choose(Axis::Columns)?])
}

/// The fibers of `axis`.
fn draw(view: &View, fibers: &Rectangle, axis: Axis) -> Result<Vec<[i8; WIDTH]>> {
    let (places, kind) = (&fibers[axis.other()], view.data.frame.kind);
    let n_tiles = places.len().div_ceil(WIDTH);
    let mut plane = zeros::<[i8; WIDTH]>(fibers[axis].len() * n_tiles)?;
    let tasks = plane.par_chunks_mut(FIBERS_PER_TASK * n_tiles);
    tasks.zip(fibers[axis].par_chunks(FIBERS_PER_TASK)).try_for_each(|(out, fibers)| {
        let strip = view.strip(axis.other(), fibers);
        for (tile, places) in places.chunks(WIDTH).enumerate() {
            strip.scan(
                places,
                #[inline(always)]
                |fiber, cells| {
                    let (model, inverse_noise) =
                        (cells.model(), cells.inverse_noise(view.background));
                    // Pearson's residuals.
                    let weight = lanes!(|k| inverse_noise[k] * inverse_noise[k]);
                    let terms = kind.reweight(&cells.x, &model, &weight, &[0.0; WIDTH]);
                    let residuals =
                        lanes!(|k| terms.gradient[k]
                            / at_least(terms.weight[k], f32::MIN_POSITIVE).sqrt());
                    out[fiber * n_tiles + tile] = to_bytes(&residuals);
                },
            );
        }
        view.data.control.check()
    })?;
    Ok(plane)
}

#[inline(always)]
fn to_bytes(residuals: &Lanes) -> [i8; WIDTH] {
    /// Adding this leaves the nearest integer in the low bits, without a saturating cast.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let mut bytes = [0; WIDTH];
    for (byte, &residual) in bytes.iter_mut().zip(residuals) {
        *byte = (at_most(at_least(residual * STEPS, -127.0), 127.0) + ROUNDER).to_bits() as i8;
    }
    bytes
}
