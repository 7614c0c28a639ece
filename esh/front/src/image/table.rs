//! A map from text to bytes that is searched where it lies, so that opening one costs nothing.
//!
//! A table is a count, then the offset at which each key and each value starts and the last ends, then
//! those keys and values in turn, sorted by key. Numbers are 32 bits, little-endian.

use std::cmp::Ordering;
use std::collections::BTreeMap;

const NUMBER_BYTES: usize = size_of::<u32>();

/// No bytes at all are an empty table.
#[derive(Clone, Copy, Default)]
pub(crate) struct Table(pub &'static [u8]);

impl Table {
    pub fn encode(entries: &BTreeMap<String, Vec<u8>>) -> Vec<u8> {
        let fields = || entries.iter().flat_map(|(key, value)| [key.as_bytes(), value]);
        let mut offset = (2 * entries.len() + 2) * NUMBER_BYTES;
        let mut numbers = vec![entries.len(), offset];
        for field in fields() {
            offset += field.len();
            numbers.push(offset);
        }
        let header = numbers.into_iter().flat_map(|number| (number as u32).to_le_bytes());
        header.chain(fields().flatten().copied()).collect()
    }

    pub fn get(self, key: &str) -> Option<&'static [u8]> {
        let (mut low, mut high) = (0, self.number(0)?);
        while low < high {
            let middle = low.midpoint(high);
            match self.field(2 * middle)?.cmp(key.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return self.field(2 * middle + 1),
            }
        }
        None
    }

    pub fn keys(self) -> impl Iterator<Item = &'static str> {
        (0..self.number(0).unwrap_or(0)).filter_map(move |index| str::from_utf8(self.field(2 * index)?).ok())
    }

    pub fn table(self, key: &str) -> Option<Self> {
        self.get(key).map(Self)
    }

    pub fn text(self, key: &str) -> Option<&'static str> {
        str::from_utf8(self.get(key)?).ok()
    }

    fn field(self, index: usize) -> Option<&'static [u8]> {
        self.0.get(self.number(index + 1)?..self.number(index + 2)?)
    }

    fn number(self, index: usize) -> Option<usize> {
        Some(u32::from_le_bytes(*self.0.get(index * NUMBER_BYTES..)?.first_chunk()?) as usize)
    }
}
