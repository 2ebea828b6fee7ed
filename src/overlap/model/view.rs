//! The model as one layer sees it: the background and the other layers, worked out on demand.
//!
//! Nothing is kept for each cell. So sparse input stays sparse, and trying a move costs no copy.

use rayon::prelude::*;

use super::background::Background;
use super::data::Data;
use super::layer::Layer;
use crate::kernels::lanes::{Lanes, WIDTH, at_least, gather, lanes};
use crate::matrix::{Axis, for_common};
use crate::overlap::likelihood::Likelihood;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Error, Result};

/// The memory is asked for a fiber's cells this many fibers early.
const READ_AHEAD: usize = 8;

/// What happens to a cell that lies in several layers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    /// It gets the sum of their effects, and the background's noise. So a layer is not blamed for
    /// the cells that it shares with one yet to be found: they look like the rest of that one.
    Add,
    /// It follows the topmost, and each layer has its own noise.
    Replace,
}

impl Overlap {
    const NAMED: [(&str, Self); 2] = [("add", Self::Add), ("replace", Self::Replace)];

    /// The kind that has this [`Self::name`].
    pub fn named(name: &str) -> Result<Self> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        found.map(|named| named.1).ok_or_else(|| Error::Invalid(format!("no overlap '{name}'")))
    }

    /// What users call it.
    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|named| named.1 == self).expect("every kind is named").0
    }
}

#[derive(Clone)]
pub(crate) struct View<'a> {
    pub data: &'a Data<'a>,
    pub background: &'a Background,
    pub overlap: Overlap,
    /// From the bottom up.
    pub layers: Vec<&'a Layer>,
    /// How many of them lie beneath the layer in question. The rest hide its cells, if they
    /// replace.
    pub depth: usize,
}

impl<'a> View<'a> {
    /// A model as a new layer on top would see it.
    pub fn new(
        data: &'a Data,
        background: &'a Background,
        overlap: Overlap,
        layers: &'a [Layer],
    ) -> Self {
        Self { data, background, overlap, layers: layers.iter().collect(), depth: layers.len() }
    }

    /// The same model, seen from another height.
    pub fn at(&self, depth: usize) -> Self {
        Self { depth, ..self.clone() }
    }

    /// The model as its layer number `at` sees it.
    pub fn without(&self, at: usize) -> Self {
        let mut view = self.at(at);
        view.layers.remove(at);
        view
    }

    /// The model as a new layer would see it, from over all the others or from under them.
    pub fn at_end(&self, is_on_top: bool) -> Self {
        self.at(if is_on_top { self.layers.len() } else { 0 })
    }

    /// The model with one more `layer`, seen from the top.
    pub fn with(&self, layer: &'a Layer, is_on_top: bool) -> Self {
        let mut view = self.at_end(is_on_top);
        view.layers.insert(view.depth, layer);
        view.at_end(true)
    }

    /// The background alone.
    pub fn without_layers(&self) -> Self {
        Self { layers: Vec::new(), depth: 0, ..*self }
    }

    /// The fibers of `axis` that belong to no layer.
    pub fn outsiders(&self, axis: Axis) -> Result<Vec<u32>> {
        let mut is_member = zeros::<bool>(self.data.shape()[axis])?;
        let members = self.layers.iter().flat_map(|layer| layer.members()[axis]);
        members.for_each(|&fiber| is_member[fiber as usize] = true);
        let mut fibers = collect(self.data.all_fibers[axis].iter().copied())?;
        fibers.retain(|&fiber| !is_member[fiber as usize]);
        Ok(fibers)
    }

    /// Whether a layer chooses the scale of its own noise.
    pub fn has_own_noise(&self) -> bool {
        self.overlap == Overlap::Replace && self.data.frame.kind.has_free_noise()
    }

    /// The noise of a new layer.
    pub fn usual_noise(&self) -> f32 {
        self.background.density.core()
    }

    /// Some `fibers` that cross `axis`. Members of `axis` are the lanes in which they are read.
    pub fn strip<'s>(&'s self, axis: Axis, fibers: &'s [u32]) -> Strip<'s> {
        let (mut crossings, mut sources) = (Vec::new(), Vec::new());
        for (height, &layer) in self.layers.iter().enumerate() {
            let (side, before) = (&layer.sides[axis.other()], crossings.len());
            for_common(&side.members, fibers, |member, fiber| {
                let (shift, slope) = (layer.level + side.shifts[member], side.slopes[member]);
                crossings.push(Crossing { fiber, source: sources.len(), shift, slope });
            });
            if crossings.len() > before {
                let hides = self.overlap == Overlap::Replace && height >= self.depth;
                sources.push(Source { layer, hides, log_noise: layer.noise.ln() });
            }
        }
        crossings.sort_by_key(|crossing| crossing.fiber);
        Strip { view: self, axis, fibers, crossings, sources }
    }

    /// Joins, in order, what `part` makes of runs of the members of `axis`, on some crossing
    /// `fibers`.
    pub fn reduce<T: Send>(
        &self,
        axis: Axis,
        fibers: &[u32],
        part: impl Fn(&Strip, &[u32]) -> T + Sync,
        join: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        let (data, all_fibers) = (self.data, &self.data.all_fibers[axis]);
        let strip = self.strip(axis, fibers);
        let part = |tiles: std::ops::Range<usize>| {
            Ok(part(
                &strip,
                &all_fibers[tiles.start * WIDTH..all_fibers.len().min(tiles.end * WIDTH)],
            ))
        };
        let grain = grain(WIDTH * strip.fibers.len());
        reduce(0..all_fibers.len().div_ceil(WIDTH), grain, data.control, &part, &join)
    }
}

/// What a layer adds along one fiber of a strip.
struct Crossing {
    fiber: usize,
    source: usize,
    shift: f32,
    slope: f32,
}

/// A layer that crosses a strip.
struct Source<'a> {
    layer: &'a Layer,
    hides: bool,
    log_noise: f32,
}

/// A layer's members among some lanes.
struct LaneMembers {
    is_member: Lanes,
    shifts: Lanes,
    slopes: Lanes,
}

/// Some cells of one fiber, with all that the model says of them.
pub(crate) struct Segment {
    /// 0 where a cell is missing or hidden.
    pub x: Lanes,
    /// One over the product of the fibers' scales, or 0 where a cell is missing or hidden.
    pub inverse_scales: Lanes,
    /// The background's value.
    pub base: Lanes,
    /// What the layers add to it.
    pub effect: Lanes,
    /// One over the noise of the cell's layer, or 0 if it has none.
    pub inverse_layer_noise: Lanes,
    /// The logarithm of that noise.
    pub log_noise: Lanes,
    /// Whether any of the cells may lie in a layer.
    pub is_covered: bool,
    /// The larger of the shares that a cell's value has in its two fibers, or 0 if it is not
    /// common.
    pub tie_share: Lanes,
}

impl Segment {
    #[inline(always)]
    pub fn model(&self) -> Lanes {
        lanes!(|k| self.base[k] + self.effect[k])
    }

    /// One over the scale of each cell's noise.
    #[inline(always)]
    pub fn inverse_noise(&self, background: &Background) -> Lanes {
        let pooled = background.density.scale.recip();
        lanes!(|k| self.inverse_scales[k]
            * if self.inverse_layer_noise[k] > 0.0 { self.inverse_layer_noise[k] } else { pooled })
    }
}

pub(crate) struct Strip<'a> {
    pub view: &'a View<'a>,
    axis: Axis,
    pub fibers: &'a [u32],
    /// By fiber, and within a fiber from the bottom up.
    crossings: Vec<Crossing>,
    sources: Vec<Source<'a>>,
}

impl Strip<'_> {
    /// Shows `see` each fiber, with its position, in up to [`WIDTH`] ascending `places`.
    /// Mark `see` as `#[inline(always)]`, so that it is built with the instruction set.
    pub fn scan(&self, places: &[u32], see: impl FnMut(usize, &Segment)) {
        self.view.data.simd.enter(
            #[inline(always)]
            || self.scan_inline(places, see),
        );
    }

    /// [`Self::scan`], with whichever instruction set the caller has entered.
    #[inline(always)]
    pub fn scan_inline(&self, places: &[u32], mut see: impl FnMut(usize, &Segment)) {
        let View { data, background, overlap, .. } = self.view;
        let (axis, across) = (self.axis, self.axis.other());
        data.count_reads(WIDTH * self.fibers.len());
        let lane_members = self.lane_members(places);
        let offsets = gather(&background.margins[axis].offsets, places, 0.0);
        let inverse_scales = gather(&background.inverse_scales[axis], places, 0.0);
        let (own_ties, fiber_ties) =
            (&background.margins[axis].ties, &background.margins[across].ties);
        let own_ties: Vec<[Lanes; 2]> = own_ties
            .iter()
            .map(|ties| [&ties.values, &ties.shares].map(|all| gather(all, places, 0.0)))
            .collect();
        let mut crossings = self.crossings.iter().peekable();
        let mut coming = self.fibers.iter();
        let mut expect = |&fiber: &u32| data.planes.expect(across, fiber as usize, places[0]);
        coming.by_ref().take(READ_AHEAD).for_each(&mut expect);
        for (at, &fiber) in self.fibers.iter().enumerate() {
            coming.next().into_iter().for_each(&mut expect);
            let x = data.planes.read(across, fiber as usize, places);
            let offset = background.level + background.margins[across].offsets[fiber as usize];
            let inverse_scale = background.inverse_scales[across][fiber as usize];
            let mut tie_share = [0.0; WIDTH];
            for [values, shares] in &own_ties {
                tie_share =
                    lanes!(|k| tie_share[k] + if x[k] == values[k] { shares[k] } else { 0.0 });
            }
            for ties in fiber_ties {
                let (value, share) = (ties.values[fiber as usize], ties.shares[fiber as usize]);
                if share == 0.0 {
                    break;
                }
                tie_share =
                    lanes!(|k| at_least(tie_share[k], if x[k] == value { share } else { 0.0 }));
            }
            let mut cells = Segment {
                tie_share,
                x: lanes!(|k| if x[k].is_nan() { 0.0 } else { x[k] }),
                inverse_scales: lanes!(|k| if x[k].is_nan() {
                    0.0
                } else {
                    inverse_scale * inverse_scales[k]
                }),
                base: lanes!(|k| offset + offsets[k]),
                effect: [0.0; WIDTH],
                inverse_layer_noise: [0.0; WIDTH],
                log_noise: [0.0; WIDTH],
                is_covered: false,
            };
            if let Some(covariates) = &data.covariates {
                let more = covariates.read(across, fiber as usize, places);
                cells.base =
                    lanes!(|k| cells.base[k] + if more[k].is_nan() { 0.0 } else { more[k] });
            }
            while let Some(crossing) = crossings.next_if(|crossing| crossing.fiber == at) {
                if let Some(members) = &lane_members[crossing.source] {
                    apply(&mut cells, &self.sources[crossing.source], members, crossing, *overlap);
                }
            }
            see(at, &cells);
        }
    }

    /// What `part` makes of each run of [`WIDTH`] `places`, with its first position among them.
    pub fn map_tiles<S: Default, T: Send>(
        &self,
        places: &[u32],
        part: impl Fn(&mut S, usize, &[u32]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let tiles = places.par_chunks(WIDTH).enumerate();
        let tiles = tiles.with_min_len(grain(2 * WIDTH * self.fibers.len()));
        tiles
            .map_init(S::default, |scratch, (tile, places)| {
                self.view.data.control.check()?;
                part(scratch, tile * WIDTH, places)
            })
            .collect()
    }

    fn lane_members(&self, places: &[u32]) -> Vec<Option<LaneMembers>> {
        let of_source = |source: &Source| {
            let (side, mut members) = (&source.layer.sides[self.axis], None);
            for_common(&side.members, places, |member, lane| {
                let [is_member, shifts, slopes] = [[0.0; WIDTH]; 3];
                let members = members.get_or_insert(LaneMembers { is_member, shifts, slopes });
                members.is_member[lane] = 1.0;
                (members.shifts[lane], members.slopes[lane]) =
                    (side.shifts[member], side.slopes[member]);
            });
            members
        };
        self.sources.iter().map(of_source).collect()
    }
}

#[inline(always)]
fn apply(
    cells: &mut Segment,
    source: &Source,
    members: &LaneMembers,
    crossing: &Crossing,
    overlap: Overlap,
) {
    let LaneMembers { is_member, shifts, slopes } = members;
    if source.hides {
        cells.inverse_scales = lanes!(|k| cells.inverse_scales[k] * (1.0 - is_member[k]));
        return;
    }
    let (kept, inverse_layer_noise) =
        (if overlap == Overlap::Add { 1.0 } else { 0.0 }, 1.0 / source.layer.noise);
    let effect = lanes!(|k| kept * cells.effect[k]
        + crossing.shift
        + shifts[k]
        + crossing.slope * slopes[k]);
    cells.effect = lanes!(|k| if is_member[k] > 0.0 { effect[k] } else { cells.effect[k] });
    cells.inverse_layer_noise = lanes!(|k| if is_member[k] > 0.0 {
        inverse_layer_noise
    } else {
        cells.inverse_layer_noise[k]
    });
    cells.log_noise =
        lanes!(|k| if is_member[k] > 0.0 { source.log_noise } else { cells.log_noise[k] });
    cells.is_covered = true;
}
