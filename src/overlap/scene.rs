//! The model as one layer sees it: the background and the other layers, painted on demand.
//!
//! Nothing is kept for each cell. So sparse input stays sparse, and trying a move costs no copy.

use rayon::prelude::*;

use super::background::Background;
use super::data::Data;
use super::layer::Layer;
use super::loss::{Loss, PEAK_COST};
use super::model::Proposal;
use super::price::Bill;
use crate::cells::{Axis, for_common};
use crate::kernels::lanes::{Lanes, WIDTH, gather, lanes};
use crate::memory::{collect, zeros};
use crate::parallel::{grain, reduce};
use crate::{Error, Result};

/// What happens to a cell that lies in several layers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    /// It gets the sum of their effects, and the background's noise. So a layer is not blamed for
    /// the cells that it shares with one yet to be found: they look like the rest of that one.
    Add,
    /// It follows the topmost, and each layer has its own noise.
    Replace,
    /// There is none, because each line of this axis is in one layer at most. Each layer has its
    /// own noise, and is named among the lines that the others leave.
    Partition(Axis),
}

impl Overlap {
    const NAMED: [(&str, Self); 4] = [
        ("add", Self::Add),
        ("replace", Self::Replace),
        ("partition-rows", Self::Partition(Axis::Rows)),
        ("partition-columns", Self::Partition(Axis::Columns)),
    ];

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
pub(super) struct Scene<'a> {
    pub data: &'a Data<'a>,
    pub background: &'a Background,
    pub overlap: Overlap,
    /// From the bottom up.
    pub layers: Vec<&'a Layer>,
    /// How many of them lie beneath the layer in question. The rest hide its cells, if they replace.
    pub depth: usize,
}

impl<'a> Scene<'a> {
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
        let mut scene = self.at(at);
        scene.layers.remove(at);
        scene
    }

    /// The model as a `proposal` would see it.
    pub fn facing(&self, proposal: &Proposal) -> Self {
        self.at(if proposal.is_on_top { self.layers.len() } else { 0 })
    }

    /// The model with a `proposal` in it, seen from the top.
    pub fn holding(&self, proposal: &'a Proposal) -> Self {
        let mut scene = self.facing(proposal);
        scene.layers.insert(scene.depth, &proposal.scored.layer);
        scene.at(scene.layers.len())
    }

    /// The background alone.
    pub fn bare(&self) -> Self {
        Self { layers: Vec::new(), depth: 0, ..*self }
    }

    /// The lines of `axis` that belong to no layer.
    pub fn outsiders(&self, axis: Axis) -> Result<Vec<u32>> {
        let mut is_member = zeros::<bool>(self.data.shape()[axis])?;
        let members = self.layers.iter().flat_map(|layer| layer.members()[axis]);
        members.for_each(|&line| is_member[line as usize] = true);
        let mut lines = collect(self.data.everyone[axis].iter().copied())?;
        lines.retain(|&line| !is_member[line as usize]);
        Ok(lines)
    }

    pub fn bill(&self, layer: &Layer) -> Bill {
        let mut n_lines = self.background.weights.each_ref().map(Vec::len);
        if let Overlap::Partition(axis) = self.overlap {
            n_lines[axis] -= self.layers.iter().map(|other| other.sides[axis].len()).sum::<usize>();
        }
        Bill::new(layer, self.data.loss, &self.background.weights, n_lines)
    }

    /// Whether a layer chooses the scale of its own noise.
    pub fn has_own_noise(&self) -> bool {
        self.overlap != Overlap::Add && self.data.loss == Loss::Student
    }

    /// The noise of a new layer.
    pub fn usual_noise(&self) -> f32 {
        self.background.density.core()
    }

    /// What a cell costs for having noise of this scale, whatever its value.
    pub fn overhead(&self, noise: f32) -> f32 {
        if self.has_own_noise() { PEAK_COST + noise.ln() } else { 0.0 }
    }

    /// Some `lines` that cross `axis`. Members of `axis` are the lanes in which they are read.
    pub fn strip<'s>(&'s self, axis: Axis, lines: &'s [u32]) -> Strip<'s> {
        let (mut strokes, mut painters) = (Vec::new(), Vec::new());
        for (height, &layer) in self.layers.iter().enumerate() {
            let (side, before) = (&layer.sides[axis.other()], strokes.len());
            for_common(&side.members, lines, |member, line| {
                let (shift, slope) = (layer.level + side.shifts[member], side.slopes[member]);
                strokes.push(Stroke { line, painter: painters.len(), shift, slope });
            });
            if strokes.len() > before {
                let hides = self.overlap == Overlap::Replace && height >= self.depth;
                painters.push(Painter { layer, hides, overhead: self.overhead(layer.noise) });
            }
        }
        strokes.sort_by_key(|stroke| stroke.line);
        Strip { scene: self, axis, lines, strokes, painters }
    }

    /// Joins, in order, what `part` makes of runs of the members of `axis`, on some crossing `lines`.
    pub fn sweep<T: Send>(
        &self,
        axis: Axis,
        lines: &[u32],
        part: impl Fn(&Strip, &[u32]) -> T + Sync,
        join: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        let (data, everyone) = (self.data, &self.data.everyone[axis]);
        let strip = self.strip(axis, lines);
        let part = |tiles: std::ops::Range<usize>| {
            Ok(part(&strip, &everyone[tiles.start * WIDTH..everyone.len().min(tiles.end * WIDTH)]))
        };
        let grain = grain(WIDTH * strip.lines.len());
        reduce(0..everyone.len().div_ceil(WIDTH), grain, data.control, &part, &join)
    }
}

/// A layer's mark on one line.
struct Stroke {
    line: usize,
    painter: usize,
    shift: f32,
    slope: f32,
}

struct Painter<'a> {
    layer: &'a Layer,
    hides: bool,
    overhead: f32,
}

/// A layer's members among some lanes.
struct Coat {
    is_member: Lanes,
    shifts: Lanes,
    slopes: Lanes,
}

/// Some cells of one line, with all that the model says of them.
pub(super) struct Seen {
    /// 0 where a cell is missing or hidden.
    pub x: Lanes,
    /// One over the product of the lines' scales, or 0 where a cell is missing or hidden.
    pub sharpness: Lanes,
    /// The background's value.
    pub base: Lanes,
    /// What the layers add to it.
    pub effect: Lanes,
    /// One over the noise of the cell's layer, or 0 if it has none.
    pub cover: Lanes,
    overhead: Lanes,
    is_painted: bool,
}

impl Seen {
    #[inline(always)]
    pub fn model(&self) -> Lanes {
        lanes!(|k| self.base[k] + self.effect[k])
    }

    /// One over the scale of each cell's noise.
    #[inline(always)]
    pub fn acuity(&self, background: &Background) -> Lanes {
        let bare = background.density.spread.recip();
        lanes!(|k| self.sharpness[k] * if self.cover[k] > 0.0 { self.cover[k] } else { bare })
    }

    /// Nats for each cell, less the logarithms of its lines' scales.
    #[inline(always)]
    pub fn cost(&self, scene: &Scene) -> Lanes {
        let (loss, Self { x, sharpness, cover, .. }) = (scene.data.loss, self);
        let mut cost;
        if loss != Loss::Student {
            cost = loss.cost(x, &self.model(), sharpness);
        } else if scene.overlap == Overlap::Add {
            let model = self.model();
            cost = scene.background.density.cost(&lanes!(|k| (x[k] - model[k]) * sharpness[k]));
        } else {
            cost = scene.background.density.cost(&lanes!(|k| (x[k] - self.base[k]) * sharpness[k]));
            if self.is_painted {
                let precision = lanes!(|k| (sharpness[k] * cover[k]) * (sharpness[k] * cover[k]));
                let covered = loss.cost(x, &self.model(), &precision);
                let covered = lanes!(|k| covered[k] + self.overhead[k]);
                cost = lanes!(|k| if cover[k] > 0.0 { covered[k] } else { cost[k] });
            }
        }
        lanes!(|k| if sharpness[k] > 0.0 { cost[k] } else { 0.0 })
    }
}

pub(super) struct Strip<'a> {
    pub scene: &'a Scene<'a>,
    axis: Axis,
    pub lines: &'a [u32],
    /// By line, and within a line from the bottom up.
    strokes: Vec<Stroke>,
    painters: Vec<Painter<'a>>,
}

impl Strip<'_> {
    /// Shows `see` each line, with its position, in up to [`WIDTH`] ascending `places`.
    /// Call it inside `Simd::enter`, and mark `see` as `#[inline(always)]`.
    #[inline(always)]
    pub fn scan(&self, places: &[u32], mut see: impl FnMut(usize, &Seen)) {
        let Scene { data, background, overlap, .. } = self.scene;
        let (axis, across) = (self.axis, self.axis.other());
        data.count_reads(WIDTH * self.lines.len());
        let coats = self.coats(places);
        let offsets = gather(&background.margins[axis].offsets, places, 0.0);
        let sharpness = gather(&background.sharpness[axis], places, 0.0);
        let mut strokes = self.strokes.iter().peekable();
        for (at, &line) in self.lines.iter().enumerate() {
            let x = data.planes.read(across, line as usize, places);
            let offset = background.level + background.margins[across].offsets[line as usize];
            let sharp = background.sharpness[across][line as usize];
            let mut seen = Seen {
                x: lanes!(|k| if x[k].is_nan() { 0.0 } else { x[k] }),
                sharpness: lanes!(|k| if x[k].is_nan() { 0.0 } else { sharp * sharpness[k] }),
                base: lanes!(|k| offset + offsets[k]),
                effect: [0.0; WIDTH],
                cover: [0.0; WIDTH],
                overhead: [0.0; WIDTH],
                is_painted: false,
            };
            while let Some(stroke) = strokes.next_if(|stroke| stroke.line == at) {
                if let Some(coat) = &coats[stroke.painter] {
                    paint(&mut seen, &self.painters[stroke.painter], coat, stroke, *overlap);
                }
            }
            see(at, &seen);
        }
    }

    /// What `part` makes of each run of [`WIDTH`] `places`, with its first position among them.
    pub fn map_tiles<S: Default, T: Send>(
        &self,
        places: &[u32],
        part: impl Fn(&mut S, usize, &[u32]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let tiles = places.par_chunks(WIDTH).enumerate();
        let tiles = tiles.with_min_len(grain(2 * WIDTH * self.lines.len()));
        tiles
            .map_init(S::default, |scratch, (tile, places)| {
                self.scene.data.control.check()?;
                part(scratch, tile * WIDTH, places)
            })
            .collect()
    }

    fn coats(&self, places: &[u32]) -> Vec<Option<Coat>> {
        let of_painter = |painter: &Painter| {
            let (side, mut coat) = (&painter.layer.sides[self.axis], None);
            for_common(&side.members, places, |member, lane| {
                let [is_member, shifts, slopes] = [[0.0; WIDTH]; 3];
                let coat = coat.get_or_insert(Coat { is_member, shifts, slopes });
                coat.is_member[lane] = 1.0;
                (coat.shifts[lane], coat.slopes[lane]) = (side.shifts[member], side.slopes[member]);
            });
            coat
        };
        self.painters.iter().map(of_painter).collect()
    }
}

#[inline(always)]
fn paint(seen: &mut Seen, painter: &Painter, coat: &Coat, stroke: &Stroke, overlap: Overlap) {
    let Coat { is_member, shifts, slopes } = coat;
    if painter.hides {
        seen.sharpness = lanes!(|k| seen.sharpness[k] * (1.0 - is_member[k]));
        return;
    }
    let (kept, cover) =
        (if overlap == Overlap::Add { 1.0 } else { 0.0 }, 1.0 / painter.layer.noise);
    let effect =
        lanes!(|k| kept * seen.effect[k] + stroke.shift + shifts[k] + stroke.slope * slopes[k]);
    seen.effect = lanes!(|k| if is_member[k] > 0.0 { effect[k] } else { seen.effect[k] });
    seen.cover = lanes!(|k| if is_member[k] > 0.0 { cover } else { seen.cover[k] });
    seen.overhead =
        lanes!(|k| if is_member[k] > 0.0 { painter.overhead } else { seen.overhead[k] });
    seen.is_painted = true;
}
