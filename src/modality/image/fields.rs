//! What one source states of the recipe for images, and the values that it is read from.

use serde_json::Value;

use super::steps::{Padding, Sizing};
use crate::files::key;
use crate::modality::config::whole;
use crate::modality::options::RecipeOptions;
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Statement {
    pub options: RecipeOptions,
    /// The box that an image is fitted to, for the stated size.
    pub resize: Option<[usize; 2]>,
    pub sizing: Option<Sizing>,
    pub padding: Option<Padding>,
    /// The name of a processor whose steps are not known.
    pub unknown: Option<String>,
}

impl From<RecipeOptions> for Statement {
    fn from(options: RecipeOptions) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }
}

/// A JSON object with the name of the file that it came from.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub origin: &'static str,
    pub json: &'a Value,
    /// Its values are free text, so one that cannot be read states nothing.
    pub free: bool,
}

impl Fields<'_> {
    /// A value that is there and wrong is an error, never a default.
    pub fn get<T>(
        self,
        name: &str,
        wanted: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let value = &self.json[name];
        if value.is_null() || self.free && read(value).is_none() {
            return Ok(None);
        }
        read(value).map(Some).ok_or_else(|| {
            let value: String = value.to_string().chars().take(60).collect();
            Error::new(
                self.origin,
                format!("has {value} as \"{name}\""),
                format!("Make it {wanted}"),
            )
        })
    }

    pub fn flag(self, name: &str) -> Result<Option<bool>> {
        self.get(name, "true or false", Value::as_bool)
    }

    pub fn positive(self, name: &str) -> Result<Option<f64>> {
        self.get(name, "a number above 0", |v| {
            v.as_f64().filter(|&n| n > 0.0)
        })
    }

    pub fn numbers(self, name: &str) -> Result<Option<Vec<f32>>> {
        self.get(name, "a number for each channel", |value| {
            let one = std::slice::from_ref(value);
            let all = value.as_array().map_or(one, Vec::as_slice).iter();
            all.map(|number| Some(number.as_f64()? as f32)).collect()
        })
    }

    /// Height and width, from a number, a list that ends with them, or an object.
    pub fn size(self, name: &str) -> Result<Option<[usize; 2]>> {
        self.get(
            name,
            "a height and a width in pixels",
            |value| match value {
                Value::Array(sides) => match &sides[..] {
                    [.., height, width] => Some([whole(height)?, whole(width)?]),
                    _ => None,
                },
                Value::Object(_) => {
                    let edge = whole(&value["shortest_edge"]).or(whole(&value["longest_edge"]));
                    let side = |name: &str| {
                        whole(&value[name])
                            .or(whole(&value[format!("max_{name}")]))
                            .or(edge)
                    };
                    Some([side("height")?, side("width")?])
                }
                Value::String(text) => {
                    match key(text).split(['x', '×', ',']).collect::<Vec<_>>()[..] {
                        [.., height, width] => Some([
                            whole(&height.trim().parse().ok()?)?,
                            whole(&width.trim().parse().ok()?)?,
                        ]),
                        _ => None,
                    }
                }
                _ => Some([whole(value)?; 2]),
            },
        )
    }

    pub fn word<T: serde::de::DeserializeOwned>(
        self,
        name: &str,
        wanted: &str,
    ) -> Result<Option<T>> {
        self.get(name, wanted, |value| {
            serde_json::from_value(key(value.as_str()?).into()).ok()
        })
    }
}
