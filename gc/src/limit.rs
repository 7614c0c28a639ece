//! Running out of memory in a way that the client survives.
//!
//! A client can raise an error only at a safe point, and it allocates on the way there. So small objects are
//! served from a reserve beyond the limit, while an alarm asks for a collection. When the system refuses
//! memory first, the heap's size at that moment becomes the limit, and the reserve is address space that was
//! set aside for the purpose. A client that cannot fail at all may *overdraw*, as far as the system allows.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::mapping::Mapping;
use crate::platform;

/// A heap this small is taken to fit without asking the system, which a short program should not pay for.
const UNCHECKED_BYTES: usize = 8 << 20;

/// The reserve is this fraction of the limit. With the default limit, the two leave a sixth of the memory
/// for mark bytes, stacks, C and other processes.
const RESERVE_DIVISOR: usize = 8;
const MINIMUM_RESERVE_BYTES: usize = 4 << 20;

/// A heap counts as exhausted unless a collection leaves this fraction of the limit free. With less, the
/// program would do little but collect.
const FREE_DIVISOR: usize = 16;

/// Half of this becomes the reserve. The rest is for alignment, mark stacks and the client's other needs.
const SPARE_BYTES: usize = 32 << 20;

/// A smaller heap sets nothing aside, so that a process can have thousands of them.
const BYTES_BEFORE_SPARE: usize = 2 << 20;

/// Where a heap of some size stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Within,
    /// In the reserve, but no further than the last collection allowed for.
    Tolerated,
    Alarming,
    /// Past the reserve, and past what the last collection left for handling the error.
    Refused,
}

pub(crate) struct Limit {
    configured_bytes: Option<usize>,
    /// The size of the heap when the system refused it memory.
    ceiling_bytes: Option<usize>,
    /// Address space that costs no memory.
    spare: Option<Mapping>,
    /// The blocks that the last collection left in use.
    settled_bytes: usize,
}

impl Limit {
    pub fn new(configured_bytes: Option<usize>) -> Self {
        Self { configured_bytes, ceiling_bytes: None, spare: None, settled_bytes: 0 }
    }

    /// The limit, as far as it matters to a heap of `used_bytes`.
    pub fn bytes(&self, used_bytes: usize) -> usize {
        let default = || if used_bytes <= UNCHECKED_BYTES { isize::MAX as usize } else { *DEFAULT_BYTES };
        self.configured_bytes.unwrap_or_else(default).min(self.ceiling_bytes.unwrap_or(isize::MAX as usize))
    }

    fn reserve_bytes(&self, limit_bytes: usize) -> usize {
        match self.ceiling_bytes {
            Some(_) => SPARE_BYTES / 2,
            None => (limit_bytes / RESERVE_DIVISOR).max(MINIMUM_RESERVE_BYTES),
        }
    }

    pub fn standing(&self, used_bytes: usize) -> Standing {
        let limit_bytes = self.bytes(used_bytes);
        let reserve_bytes = self.reserve_bytes(limit_bytes);
        if used_bytes <= limit_bytes {
            Standing::Within
        } else if used_bytes > (limit_bytes + reserve_bytes).max(self.settled_bytes + reserve_bytes / 2) {
            Standing::Refused
        } else if used_bytes <= self.settled_bytes + reserve_bytes / RESERVE_DIVISOR {
            Standing::Tolerated
        } else {
            Standing::Alarming
        }
    }

    /// Whether the last collection left more in use than the limit and the reserve together.
    pub fn is_overdrawn(&self) -> bool {
        let limit_bytes = self.bytes(self.settled_bytes);
        self.settled_bytes > limit_bytes + self.reserve_bytes(limit_bytes)
    }

    /// Sets address space aside once the heap is worth it. Failing to is as good as a refusal.
    pub fn prepare_to_grow(&mut self, used_bytes: usize) {
        if self.spare.is_none() && self.ceiling_bytes.is_none() && used_bytes >= BYTES_BEFORE_SPARE {
            self.spare = Mapping::new(SPARE_BYTES);
            if self.spare.is_none() {
                self.note_refusal(used_bytes);
            }
        }
    }

    /// Records that the system would not map even a chunk, and frees the address space that was set aside.
    pub fn note_refusal(&mut self, used_bytes: usize) {
        self.spare = None;
        self.ceiling_bytes.get_or_insert(used_bytes.max(MINIMUM_RESERVE_BYTES));
    }

    pub fn was_refused(&self) -> bool {
        self.ceiling_bytes.is_some()
    }

    /// Takes in the result of a collection, and lifts the ceiling if the system has room again.
    pub fn settle(&mut self, used_bytes: usize) {
        self.settled_bytes = used_bytes;
        if self.was_refused() && Mapping::new(SPARE_BYTES + used_bytes / FREE_DIVISOR).is_some() {
            self.ceiling_bytes = None;
            self.prepare_to_grow(used_bytes);
        }
    }

    /// Whether there is too little room to go on. The free cells of blocks in use count as room, unless
    /// they are of no use to the program, which then eats into the reserve.
    pub fn is_exhausted(&self, used_bytes: usize, free_cell_bytes: usize) -> bool {
        let limit_bytes = self.bytes(used_bytes);
        used_bytes - free_cell_bytes > limit_bytes - limit_bytes / FREE_DIVISOR
            || used_bytes > limit_bytes + self.reserve_bytes(limit_bytes) / 2
    }
}

static DEFAULT_BYTES: LazyLock<usize> = LazyLock::new(|| {
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group_bytes = control_group_bytes(&memberships, Path::new("/sys/fs/cgroup"));
    platform::physical_memory_bytes().min(group_bytes.unwrap_or(usize::MAX)) / 4 * 3
});

/// The lowest memory limit of the process's control group and its ancestors, as cgroups(7) lays them out.
fn control_group_bytes(memberships: &str, mount: &Path) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (hierarchy, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            "memory" => (mount.join(controllers), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group| fs::read_to_string(hierarchy.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    memberships.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_a_group_and_its_ancestors_counts() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("outer/memory.max", "3000\n"),
            ("outer/inner/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "2000\n"),
        ] {
            let file = mount.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        assert_eq!(control_group_bytes("0::/outer/inner\n", mount.path()), Some(3000));
        assert_eq!(control_group_bytes("5:cpu:/outer\n4:memory:/hidden\n0::/\n", mount.path()), Some(2000));
        assert_eq!(control_group_bytes("0::/\n", mount.path()), None);
    }
}
