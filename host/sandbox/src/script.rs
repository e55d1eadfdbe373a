use std::collections::BTreeMap;
use std::sync::Arc;

use crate::access::FileView;

/// A script, with the modules and packages that are pinned beside it.
#[derive(Clone, Default)]
pub struct ScriptFiles {
    /// The script's own path among `files`. It is empty if there are only packages to load.
    pub entry: String,
    /// The content of each file, by its path.
    pub files: BTreeMap<String, Arc<[u8]>>,
    /// What is loaded before the script. Its snapshot serves every script that starts the same way.
    pub prelude: Option<Arc<Self>>,
    /// The suite's files that the script's top level may read, and a hash of all that it can see of them.
    pub granted: Option<(FileView, [u8; 32])>,
}

impl ScriptFiles {
    /// Returns the total size of the script's files, in bytes.
    pub(crate) fn size(&self) -> u64 {
        self.files.values().map(|content| content.len() as u64).sum()
    }
}
