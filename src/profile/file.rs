//! A profile as a safetensors file. `docs/profiles.md` describes the format.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::census::Census;
use super::losses::Losses;
use super::plan::{Plan, Rows};
use super::set::Profile;
use super::shard::Shard;
use super::sums::MomentSums;
use super::tally::{FEWEST_ROWS, Tally};
use crate::error::Skipped;
use crate::model::Restated;
use crate::observation::{
    FIELDS, Field, Group, Identity, Observation, Place, Probe, SampleId, probed_channels,
};
use crate::{Error, Result};

const VERSION: u32 = 2;
/// The one key of the file's metadata.
const KEY: &str = "driftloupe";
const CHECKSUM: &str = "checksum";

/// What a profile's bytes hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Contents {
    /// No pixels, attributions or file names.
    #[default]
    Saved,
    /// The same with attributions, which show the outline of a sample.
    WithAttributions,
    /// For handing a part from one worker to another.
    Everything,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    identity: Identity,
    plan: Plan,
    properties: Vec<String>,
    samples: Vec<Entry>,
    /// The number of each unfinished mini-batch, and how many of its places are accounted for.
    open_batches: Vec<(usize, usize)>,
    bound: Option<u128>,
    skipped: BTreeSet<Skipped>,
    skipped_count: usize,
    truncated: usize,
    notes: BTreeSet<String>,
    #[serde(default)]
    labels: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shard: Option<Shard>,
    #[serde(default)]
    losses: Losses,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tally: Option<Tally>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    census: Option<Census>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    restated: Option<Restated>,
}

impl Header {
    /// Format 1 did not say why samples were skipped, and kept the names of folders as labels alone.
    fn upgrade(&mut self) {
        if self.version > 1 {
            return;
        }
        (self.losses.samples, self.losses.unexplained) = (self.skipped_count, self.skipped_count);
        if self.identity.recipe.image().is_some() {
            for Entry { label, place, .. } in &mut self.samples {
                place.groups.extend(label.as_deref().map(Group::new));
                (place.foldered, place.folder_label) = (true, label.is_some());
            }
        }
    }
}

/// What an observation holds beside its rows of numbers.
#[derive(Serialize, Deserialize)]
struct Entry {
    copies: usize,
    label: Option<String>,
    id: Option<SampleId>,
    probe: Option<Probe>,
    #[serde(default)]
    place: Place,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    words: Vec<String>,
}

/// Tensors by name: type, number of rows and little-endian bytes.
type Tensors = BTreeMap<&'static str, (Dtype, usize, Vec<u8>)>;

fn checksum<'a>(header: &str, tensors: impl Iterator<Item = (&'a str, &'a [u8])>) -> [u8; 16] {
    let mut hasher = Xxh3::new();
    hasher.update(header.as_bytes());
    for (name, bytes) in tensors {
        hasher.update(name.as_bytes());
        hasher.update(bytes);
    }
    hasher.digest128().to_le_bytes()
}

/// WebAssembly and every supported processor are little-endian, as the format is.
fn stack<'a, T: bytemuck::Pod>(
    dtype: Dtype,
    rows: impl IntoIterator<Item = &'a [T]>,
) -> (Dtype, usize, Vec<u8>) {
    let rows: Vec<&[u8]> = rows.into_iter().map(bytemuck::cast_slice).collect();
    (dtype, rows.len(), rows.concat())
}

impl Profile {
    /// The file that a user keeps. Only a shard may be without samples.
    pub fn save(&self, shard: Option<Shard>) -> Result<Vec<u8>> {
        if self.used() == 0 && shard.is_none() {
            let remedy = "Nothing was saved";
            return Err(match self.skipped.first() {
                Some(first) => {
                    let cause = format!("{} No other sample can be used either", first.reason);
                    Error::new(&first.name, cause, remedy)
                }
                None => Error::new("the data", "has no usable sample", remedy),
            });
        }
        let contents = match self.plan.attributed && self.tally.is_none() {
            true => Contents::WithAttributions,
            false => Contents::Saved,
        };
        self.write(contents, shard)
    }

    /// As a table's may be saved.
    fn concealed(&self) -> Result<Self> {
        if (1..FEWEST_ROWS).contains(&self.used()) {
            let cause = format!(
                "has {} rows, which their profile would give away",
                self.used()
            );
            let remedy = format!("Give at least {FEWEST_ROWS}, or keep them with --with-rows");
            return Err(Error::new("the data", cause, remedy));
        }
        let mut profile = self.clone();
        profile.tally = (self.tally.as_ref()).map(|tally| tally.concealed(self.plan.group_names));
        if let Some(batches) = &mut profile.batches {
            batches.finish(&self.identity);
        }
        Ok(profile)
    }

    pub fn to_bytes(&self, contents: Contents) -> Result<Vec<u8>> {
        self.write(contents, None)
    }

    fn write(&self, contents: Contents, shard: Option<Shard>) -> Result<Vec<u8>> {
        let failed = |error: &dyn std::fmt::Display| {
            let cause = format!("it cannot be written ({error})");
            Error::new("the profile", cause, "Keep a smaller subset")
        };
        let hidden = self.tally.is_some() && contents != Contents::Everything;
        let concealed = hidden.then(|| self.concealed()).transpose()?;
        let profile = concealed.as_ref().unwrap_or(self);
        let header = profile.header(contents, shard);
        let mut tensors = profile.tensors(&header.plan, contents);
        let header = serde_json::to_string(&header).map_err(|error| failed(&error))?;
        let sum = checksum(
            &header,
            tensors.iter().map(|(name, tensor)| (*name, &tensor.2[..])),
        );
        tensors.insert(CHECKSUM, stack(Dtype::U8, [&sum[..]]));
        let views = tensors.iter().map(|(name, (dtype, rows, bytes))| {
            let shape = vec![*rows, bytes.len() * 8 / dtype.bitsize() / rows];
            Ok((name, TensorView::new(*dtype, shape, bytes)?))
        });
        let metadata = HashMap::from([(KEY.into(), header)]);
        (views.collect::<std::result::Result<Vec<_>, _>>())
            .and_then(|views| safetensors::serialize(views, Some(metadata)))
            .map_err(|error| failed(&error))
    }

    fn header(&self, contents: Contents, shard: Option<Shard>) -> Header {
        let private = contents == Contents::Everything;
        let (mut identity, mut plan) = (self.identity.clone(), self.plan);
        if !private {
            plan.pixels = false;
            plan.attributed &= contents == Contents::WithAttributions;
            plan.attributions = plan.kept_attributions();
            identity.undifferentiable.take_if(|_| !plan.attributed);
            identity.model = (identity.model.rsplit(['/', '\\']).take(1)).collect();
        }
        let samples = self.observations().map(|observation| Entry {
            copies: observation.copies,
            label: observation.label.clone(),
            id: observation.id.clone().filter(|_| private),
            probe: observation.probe.clone(),
            place: match private || plan.group_names {
                true => observation.place.clone(),
                false => observation.place.clone().without_names(),
            },
            words: (observation.words.iter().filter(|_| private).cloned()).collect(),
        });
        let open = self.batches.iter().flat_map(|batches| &batches.open);
        Header {
            version: VERSION,
            properties: identity
                .recipe
                .steps
                .properties()
                .into_iter()
                .map(String::from)
                .collect(),
            identity,
            plan,
            samples: samples.collect(),
            open_batches: open.map(|(number, (seen, _))| (*number, *seen)).collect(),
            bound: self.bound,
            skipped: self.skipped.iter().filter(|_| private).cloned().collect(),
            skipped_count: self.skipped_count,
            truncated: self.truncated,
            notes: self.notes.iter().filter(|_| private).cloned().collect(),
            labels: self.labels.clone(),
            losses: Losses {
                first_file: self.losses.first_file.clone().filter(|_| private),
                ..self.losses.clone()
            },
            tally: self.tally.clone(),
            census: self.census.clone().filter(|_| private),
            restated: self.restated.clone().filter(|_| private),
            shard,
        }
    }

    fn tensors(&self, plan: &Plan, contents: Contents) -> Tensors {
        let kept = || self.observations();
        let open = self
            .batches
            .iter()
            .flat_map(|batches| batches.open.values());
        let mut tensors = Tensors::from([
            ("pool", stack(Dtype::U8, [self.sums.raw()])),
            (
                "noise",
                stack(Dtype::U8, self.noise.iter().map(MomentSums::raw)),
            ),
            (
                "batches",
                stack(
                    Dtype::U8,
                    self.batches.iter().map(|batches| &batches.closed[..]),
                ),
            ),
            (
                "open_batches",
                stack(Dtype::U8, open.map(|(_, pool)| pool.raw())),
            ),
            (
                "hash",
                stack(
                    Dtype::U8,
                    kept().map(|sample| std::slice::from_ref(&sample.hash)),
                ),
            ),
            (
                "positions",
                stack(Dtype::U32, kept().map(|sample| &sample.positions[..])),
            ),
        ]);
        let probes = kept().filter_map(|sample| Some(&sample.probe.as_ref()?.moments[..]));
        tensors.insert("probes", stack(Dtype::F32, probes));
        for Field { name, get, .. } in FIELDS {
            let withheld = match name {
                "attribution" => !plan.attributed,
                "pixels" => contents != Contents::Everything && plan.rows != Rows::Kept,
                _ => false,
            };
            if !withheld {
                tensors.insert(name, stack(Dtype::F32, kept().map(get)));
            }
        }
        tensors.retain(|_, (_, _, bytes)| !bytes.is_empty());
        tensors
    }

    /// A damaged file is refused.
    pub(super) fn read(name: &str, bytes: &[u8]) -> Result<(Self, Option<Shard>)> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let damaged = |cause: &dyn std::fmt::Display| {
            let cause = format!("the profile is damaged ({cause})");
            Error::new(
                name,
                cause,
                "Copy it again, or make it anew from its samples",
            )
        };
        let foreign = || {
            let remedy = "Give a file that `driftloupe profile` wrote";
            Error::new(name, "this file is no profile", remedy)
        };
        // A safetensors file's JSON starts after the eight bytes of its length.
        if bytes.get(8).is_some_and(|&byte| byte != b'{') {
            return Err(foreign());
        }
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|error| damaged(&error))?;
        let header = metadata.metadata().as_ref().and_then(|map| map.get(KEY));
        let header = header.ok_or_else(foreign)?;
        let Versioned { version } =
            serde_json::from_str(header).map_err(|error| damaged(&error))?;
        if version > VERSION {
            let cause =
                format!("the profile has format {version}, and this release reads {VERSION}");
            return Err(Error::new(name, cause, "Update driftloupe"));
        }
        let file = SafeTensors::deserialize(bytes).map_err(|error| damaged(&error))?;
        let mut tensors: BTreeMap<_, _> = file
            .iter()
            .map(|(name, tensor)| (name, tensor.data()))
            .collect();
        let stated = tensors.remove(CHECKSUM);
        if stated
            != Some(&checksum(
                header,
                tensors.iter().map(|(name, tensor)| (*name, *tensor)),
            ))
        {
            return Err(damaged(&"its checksum does not match"));
        }
        let mut header: Header = serde_json::from_str(header).map_err(|error| damaged(&error))?;
        header.upgrade();
        let (shard, invalid) = (header.shard.clone(), |part| {
            damaged(&format!("{part} is invalid"))
        });
        Ok((assemble(header, &Stored(tensors)).map_err(invalid)?, shard))
    }
}

/// The name of the part of a file that contradicts the rest.
type Checked<T> = std::result::Result<T, &'static str>;

struct Stored<'a>(BTreeMap<&'a str, &'a [u8]>);

impl Stored<'_> {
    /// `count` rows of equal width. Those of a missing tensor are empty.
    fn rows<T: bytemuck::Pod>(
        &self,
        name: &'static str,
        count: usize,
        width: Option<usize>,
    ) -> Checked<Vec<Vec<T>>> {
        let bytes = self.0.get(name).copied().unwrap_or_default();
        let found = bytes.len() / size_of::<T>() / count.max(1);
        let size = found * size_of::<T>();
        if size * count != bytes.len() || (count > 0 && width.is_some_and(|width| width != found)) {
            return Err(name);
        }
        let rows = (0..count).map(|row| &bytes[row * size..][..size]);
        Ok(rows.map(bytemuck::pod_collect_to_vec).collect())
    }

    fn pools(&self, name: &'static str, count: usize, header: &Header) -> Checked<Vec<MomentSums>> {
        let refined = header.plan.keep.is_some();
        let width = MomentSums::width(&header.identity, refined).ok_or("layers")?;
        let pools = self
            .rows(name, count, Some(width))?
            .into_iter()
            .map(|sums| {
                let mut pool = MomentSums::new(&header.identity, refined);
                pool.add_sums(&sums);
                pool
            });
        Ok(pools.collect())
    }

    fn observations(&self, header: &Header) -> Checked<Vec<Observation>> {
        let (identity, count) = (&header.identity, header.samples.len());
        let hashes = self.rows::<u128>("hash", count, Some(1))?;
        let positions = self.rows("positions", count, Some(identity.layers.len()))?;
        let mut columns = Vec::new();
        for Field { name, .. } in FIELDS {
            let width = match name {
                "mean" | "variance" => Some(identity.channels()),
                "properties" if header.plan.scores_only => Some(0),
                "properties" => Some(header.properties.len()),
                _ => None,
            };
            let rows = self.rows::<f32>(name, count, width)?;
            let least = if name == "variance" { 0.0 } else { f32::MIN };
            if !rows
                .iter()
                .flatten()
                .all(|value| (least..=f32::MAX).contains(value))
            {
                return Err(name);
            }
            columns.push(rows.into_iter());
        }
        let probed = header
            .samples
            .iter()
            .filter(|sample| sample.probe.is_some());
        let width = 2 * probed_channels(identity).concat().len();
        let probes = self.rows::<f32>("probes", probed.count(), Some(width))?;
        if !probes.iter().flatten().all(|value| value.is_finite()) {
            return Err("probes");
        }
        let mut probes = probes.into_iter();
        let parts = header.samples.iter().zip(hashes).zip(positions);
        let observations = parts.map(|((entry, hash), positions)| {
            let mut observation = Observation {
                hash: hash[0],
                copies: entry.copies,
                id: entry.id.clone(),
                place: entry.place.clone(),
                words: entry.words.clone(),
                label: entry.label.clone(),
                positions,
                probe: entry.probe.clone().map(|probe| Probe {
                    moments: probes.next().unwrap_or_default(),
                    ..probe
                }),
                ..Observation::default()
            };
            for (field, rows) in FIELDS.iter().zip(&mut columns) {
                (field.set)(&mut observation, rows.next().unwrap_or_default());
            }
            observation
        });
        Ok(observations.collect())
    }
}

/// A checksum shows that a file is as it was written, but not that this program wrote it.
fn assemble(header: Header, stored: &Stored) -> Checked<Profile> {
    // First, since it bounds the sizes that the header states by the size of the file.
    let pool = stored.pools("pool", 1, &header)?.remove(0);
    let counted = (header.samples.iter()).try_fold(0usize, |sum, sample| {
        sum.checked_add(sample.copies).filter(|_| sample.copies > 0)
    });
    if counted.is_none_or(|counted| counted > pool.samples()) {
        return Err("the number of samples");
    }
    if header.plan.batch_size == Some(0) || header.plan.subset < header.samples.len() {
        return Err("plan");
    }
    if header.shard.as_ref().is_some_and(|shard| !shard.is_valid()) {
        return Err("shard");
    }
    let unsorted = |layer: &crate::model::Layer| !layer.dead.is_sorted();
    if header.identity.layers.iter().any(unsorted) {
        return Err("layers");
    }
    if header.properties != header.identity.recipe.steps.properties() {
        return Err("properties");
    }
    let (recipe, tallied) = (&header.identity.recipe, header.plan.rows == Rows::Tallied);
    let fits = |tally: &Tally| {
        recipe.steps.traits().row && tally.is_valid(recipe.steps.shape().iter().product())
    };
    if header.tally.is_some() != tallied || !header.tally.iter().all(fits) {
        return Err("tally");
    }
    let noise = usize::from(stored.0.contains_key("noise"));
    let noise = stored.pools("noise", noise, &header)?.pop();
    let open = stored.pools("open_batches", header.open_batches.len(), &header)?;
    let observations = stored.observations(&header)?.into_iter();
    let mut profile = Profile {
        sums: pool,
        noise,
        kept: observations
            .map(|sample| (sample.turn(header.plan.seed), sample))
            .collect(),
        bound: header.bound,
        skipped: header.skipped,
        skipped_count: header.skipped_count,
        losses: header.losses,
        tally: header.tally,
        truncated: header.truncated,
        notes: header.notes,
        labels: header.labels,
        census: header.census,
        restated: header.restated,
        ..Profile::new(header.identity, header.plan)
    };
    if let Some(batches) = &mut profile.batches {
        batches.closed = stored
            .rows("batches", 1, Some(batches.closed.len()))?
            .remove(0);
        let open = header.open_batches.into_iter().zip(open);
        batches.open = open
            .map(|((number, seen), pool)| (number, (seen, pool)))
            .collect();
    }
    Ok(profile)
}
