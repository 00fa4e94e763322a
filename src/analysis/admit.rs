//! Refuses profiles and options that no analysis could use.

use crate::profile::Profile;
use crate::{Error, Options, Result};

pub fn admit(target: &Profile, reference: Option<&Profile>, options: &Options) -> Result<()> {
    options.validate()?;
    let identity = target.identity();
    if let Some(reference) = reference {
        reference.require("the reference", target)?;
    }
    for (name, profile) in [("the target", Some(target)), ("the reference", reference)] {
        if let Some(profile) = profile.filter(|side| side.used() == 0) {
            let cause = match profile.skipped().0.first() {
                Some(first) => format!(
                    "none of its samples could be used ({}: {})",
                    first.name, first.reason
                ),
                None => "it holds no samples".into(),
            };
            return Err(Error::new(
                name,
                cause,
                "Give samples that the model can take",
            ));
        }
    }
    let known = |name: &&String| identity.layers.iter().any(|layer| layer.name == **name);
    if let Some(name) = options.layer_weights.keys().find(|name| !known(name)) {
        let remedy = "Take the names of layers from a report";
        return Err(Error::new(
            name,
            "the model has no such layer to weigh",
            remedy,
        ));
    }
    let weights = options.layer_weights.values();
    if !identity.layers.is_empty()
        && weights.filter(|&&weight| weight == 0.0).count() == identity.layers.len()
    {
        return Err(Error::new(
            "layer weights",
            "all are 0",
            "Give at least one layer some weight",
        ));
    }
    Ok(())
}
