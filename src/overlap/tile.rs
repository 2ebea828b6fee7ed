//! The cells that a few candidate members of a layer would bring to it, and sums over them.

use super::layer::Layer;
use super::loss::Loss;
use super::scene::{Overlap, Scene, Strip};
use crate::Result;
use crate::cells::Axis;
use crate::kernels::lanes::{Lanes, WIDTH, at_least, at_most, lanes};

/// The cells of one member of the other side.
struct Line {
    x: Lanes,
    /// The value to which the layer would add.
    base: Lanes,
    /// One over the square of the lines' scales, or 0 where a cell is missing or hidden.
    weight: Lanes,
}

/// A lane for each of up to [`WIDTH`] members of one side, and a line for each of the other.
#[derive(Default)]
pub(super) struct Tile {
    lines: Vec<Line>,
    /// What each lane's cells cost without the layer.
    rest: [f64; WIDTH],
    pub n_known: Lanes,
}

/// The coefficients of a tile's lanes.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub shifts: Lanes,
    pub slopes: Lanes,
}

/// Each lane's normal equations, for a change in its coefficients. `v` is the other side's slope.
#[derive(Default)]
pub(super) struct Sums {
    pub weight: Lanes,
    pub weight_v: Lanes,
    pub weight_vv: Lanes,
    pub force: Lanes,
    pub force_v: Lanes,
    pub strain: Lanes,
    pub trust: Lanes,
}

impl Tile {
    pub fn load(&mut self, strip: &Strip, places: &[u32]) -> Result<()> {
        self.lines.clear();
        self.lines.try_reserve(strip.lines.len())?;
        let scene = strip.scene;
        scene.data.simd.enter(
            #[inline(always)]
            || {
                let (mut rest, mut n_known) = ([0.0; WIDTH], [0.0; WIDTH]);
                strip.scan(
                    places,
                    #[inline(always)]
                    |_, seen| {
                        accumulate(&mut rest, &seen.cost(scene));
                        let weight = lanes!(|k| seen.sharpness[k] * seen.sharpness[k]);
                        n_known = lanes!(|k| n_known[k] + if weight[k] > 0.0 { 1.0 } else { 0.0 });
                        let base =
                            if scene.overlap == Overlap::Add { seen.model() } else { seen.base };
                        self.lines.push(Line { x: seen.x, base, weight });
                    },
                );
                (self.rest, self.n_known) = (rest, n_known);
            },
        );
        Ok(())
    }

    /// The nats that each lane's cells save by following `layer`.
    pub fn gains(&self, scene: &Scene, layer: &Layer, axis: Axis, guess: &Guess) -> [f64; WIDTH] {
        let (loss, across) = (scene.data.loss, &layer.sides[axis.other()]);
        let (precision, density) = (layer.noise.powi(-2), &scene.background.density);
        let shares_noise = loss == Loss::Student && !scene.has_own_noise();
        let costs = scene.data.simd.enter(
            #[inline(always)]
            || {
                let mut costs = [0.0; WIDTH];
                for (at, line) in self.lines.iter().enumerate() {
                    let model =
                        line.model(guess, layer.level + across.shifts[at], across.slopes[at]);
                    let cost = if shares_noise {
                        density.cost(&lanes!(|k| (line.x[k] - model[k]) * line.weight[k].sqrt()))
                    } else {
                        loss.cost(&line.x, &model, &lanes!(|k| line.weight[k] * precision))
                    };
                    accumulate(
                        &mut costs,
                        &lanes!(|k| if line.weight[k] > 0.0 { cost[k] } else { 0.0 }),
                    );
                }
                costs
            },
        );
        let overhead = f64::from(scene.overhead(layer.noise));
        std::array::from_fn(|k| self.rest[k] - costs[k] - overhead * f64::from(self.n_known[k]))
    }

    pub fn sums(
        &self,
        scene: &Scene,
        layer: &Layer,
        axis: Axis,
        guess: &Guess,
        strictness: &Lanes,
    ) -> Sums {
        let (loss, across) = (scene.data.loss, &layer.sides[axis.other()]);
        scene.data.simd.enter(
            #[inline(always)]
            || {
                let mut sums = Sums::default();
                for (at, line) in self.lines.iter().enumerate() {
                    let v = across.slopes[at];
                    let model = line.model(guess, layer.level + across.shifts[at], v);
                    let pull = loss.pull(&line.x, &model, &line.weight, strictness);
                    sums.weight = lanes!(|k| sums.weight[k] + pull.weight[k]);
                    sums.weight_v = lanes!(|k| sums.weight_v[k] + pull.weight[k] * v);
                    sums.weight_vv = lanes!(|k| sums.weight_vv[k] + pull.weight[k] * (v * v));
                    sums.force = lanes!(|k| sums.force[k] + pull.force[k]);
                    sums.force_v = lanes!(|k| sums.force_v[k] + pull.force[k] * v);
                    sums.strain = lanes!(|k| sums.strain[k] + pull.strain[k]);
                    sums.trust = lanes!(|k| sums.trust[k] + pull.trust[k]);
                }
                sums
            },
        )
    }

    /// The residuals of one lane, without the layer.
    pub fn residuals(&self, loss: Loss, lane: usize) -> impl Iterator<Item = f32> {
        self.lines.iter().map(move |line| {
            let pull = loss.pull(&line.x, &line.base, &line.weight, &[0.0; WIDTH]);
            pull.force[lane] / (pull.weight[lane] + loss.inertia())
        })
    }
}

impl Line {
    #[inline(always)]
    fn model(&self, guess: &Guess, shift: f32, slope: f32) -> Lanes {
        lanes!(|k| self.base[k] + shift + guess.shifts[k] + slope * guess.slopes[k])
    }
}

#[inline(always)]
pub(super) fn accumulate(sums: &mut [f64; WIDTH], terms: &Lanes) {
    for k in 0..WIDTH {
        sums[k] += f64::from(terms[k]);
    }
}

impl Sums {
    /// Moves `guess` by a Newton step, and returns the strain that is left in each lane. The
    /// level has just risen by `lift`, which the sums do not yet know.
    pub fn solve(
        &self,
        scene: &Scene,
        layer: &Layer,
        axis: Axis,
        lift: f32,
        guess: &mut Guess,
    ) -> Lanes {
        scene.data.simd.enter(
            #[inline(always)]
            || match scene.data.loss {
                // Spelt out, so that each loop is compiled without a branch.
                Loss::Student => self.step(Loss::Student, layer, axis, lift, guess),
                loss => self.step(loss, layer, axis, lift, guess),
            },
        )
    }

    #[inline(always)]
    fn step(&self, loss: Loss, layer: &Layer, axis: Axis, lift: f32, guess: &mut Guess) -> Lanes {
        let free = |is_free: bool| if is_free { 1.0 } else { 0.0 };
        let (shifts, slopes) =
            (free(layer.pattern.has_shifts[axis]), free(layer.pattern.has_slopes));
        let hold = |value: f32| at_most(at_least(value, -loss.bound()), loss.bound());
        let mut left = [0.0; WIDTH];
        for (k, left) in left.iter_mut().enumerate() {
            let force = self.force[k] - lift * self.weight[k];
            let force_v = self.force_v[k] - lift * self.weight_v[k];
            // The slope comes first, with whatever a shift could explain taken out.
            let per_weight = shifts / (self.weight[k] + loss.inertia());
            let mean_v = self.weight_v[k] * per_weight;
            let spread_v = 1.0001 * self.weight_vv[k] - mean_v * self.weight_v[k] + loss.inertia();
            let slope = slopes * (force_v - mean_v * force) / spread_v;
            let shift = force * per_weight - slope * mean_v;
            *left =
                self.strain[k] - lift * (self.force[k] + force) - shift * force - slope * force_v;
            let slope = if loss == Loss::Student { slope } else { Loss::Bernoulli.damp(slope) };
            guess.shifts[k] = hold(guess.shifts[k] + loss.damp(shift));
            guess.slopes[k] = hold(guess.slopes[k] + slope);
        }
        left
    }
}
