//! Folders that only their owner may read.

use std::fs::DirBuilder;
use std::path::Path;

/// Creates it and its missing parents. One that exists keeps its permissions.
pub fn create_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
