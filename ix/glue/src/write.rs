//! Turns descriptors into the bytes of a glue file. Equal contents give equal bytes.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::format::{self, Directory, Meaning};
use crate::{Code, Declaration, Recipe, Share, Statics, Type};

/// All that a glue file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// What to hand to `dlopen`, in order.
    pub libraries: Vec<String>,
    /// The headers that origins refer to.
    pub files: Vec<String>,
    pub recipe: Recipe,
    pub shares: Vec<Share>,
    pub code: Code<Vec<u8>>,
    pub statics: Statics<Vec<u8>>,
    /// A type may refer only to earlier ones, except through a record's fields. A record that another
    /// holds by value comes before it.
    pub types: Vec<Type>,
    /// In any order. Of several with one name, the last counts.
    pub declarations: Vec<Declaration>,
}

impl Contents {
    /// The bytes of the glue file.
    ///
    /// # Panics
    ///
    /// If the file would reach 4 GB.
    pub fn into_bytes(self) -> Vec<u8> {
        let meanings: BTreeMap<String, Meaning> = (self.declarations.into_iter())
            .map(|Declaration { name, entity, origin, documentation }| {
                (name, (entity, origin, documentation))
            })
            .collect();
        let mut entries = vec![
            encode(&self.libraries),
            encode(&self.files),
            encode(&self.recipe),
            encode(&self.shares),
            encode(&self.code),
            encode(&self.statics),
        ];
        entries.extend(meanings.keys().map(|name| name.as_bytes().to_vec()));
        entries.extend(meanings.values().map(encode));
        entries.extend(self.types.iter().map(encode));
        file(Directory { type_count: self.types.len(), name_count: meanings.len() }, &entries)
    }
}

pub(crate) fn file(directory: Directory, entries: &[Vec<u8>]) -> Vec<u8> {
    let mut file = format::MAGIC.to_vec();
    file.extend(format::VERSION.to_le_bytes());
    file.extend([0; format::WORD_BYTES]);
    file.extend(word(directory.type_count));
    file.extend(word(directory.name_count));
    let mut offset = format::offset_at(entries.len() + 1);
    for entry in entries {
        file.extend(word(offset));
        offset += entry.len();
    }
    file.extend(word(offset));
    file.extend(entries.concat());

    let checksum = format::checksum(&file).to_le_bytes();
    file[format::CHECKSUM_AT..][..format::WORD_BYTES].copy_from_slice(&checksum);
    file
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("postcard encodes every type of the model")
}

fn word(number: usize) -> [u8; format::WORD_BYTES] {
    u32::try_from(number).expect("glue is smaller than 4 GB").to_le_bytes()
}
