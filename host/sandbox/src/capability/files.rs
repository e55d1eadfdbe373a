use wasmtime::Result;

use crate::access::{Capability, FileEntry, FileView};
use crate::bindings::imports::files::{self, FileError, Root};
use crate::failure::CallFailure;
use crate::state::CallState;

const MAX_PATH: usize = 4096;

fn grant_key(root: Root) -> Capability {
    match root {
        Root::Suite => Capability::Files,
        Root::Workspace => Capability::Workspace,
    }
}

impl FileView {
    fn content(&self, root: Root, path: &str) -> Result<Result<&[u8], FileError>, CallFailure> {
        let denied =
            |why: String| CallFailure::denied(format!("the plugin asked for `{path}`, {why}"));
        if path.len() > MAX_PATH || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err(denied("but a path must be relative, with no `.` or `..` in it".into()));
        }
        if !(self.is_granted)(path) {
            let key = grant_key(root);
            return Err(denied(format!(
                "which is not granted; to allow it, add {path:?} to `grant.{key}`"
            )));
        }
        Ok(match self.entries.get(path) {
            Some(FileEntry::File(content)) => Ok(content),
            // The suite's author meant to grant this file, so the refusal must not be silent.
            Some(FileEntry::Special) if root == Root::Suite => {
                return Err(denied(
                    "which is a link or special file; only regular files can be granted".into(),
                ));
            }
            Some(FileEntry::Special) => Err(FileError::NotAFile),
            Some(FileEntry::TooLarge) => Err(FileError::TooLarge),
            None => Err(FileError::NotFound),
        })
    }
}

impl CallState {
    fn view(&mut self, root: Root, path: &str) -> Result<FileView> {
        self.host.charge(path.len())?;
        self.read_workspace |= root == Root::Workspace;
        if root == Root::Suite
            && self.is_being_set_up()
            && let Some(script) = &self.script
        {
            let granted = script.granted.as_ref().map(|(view, _)| view.clone());
            return granted.ok_or_else(|| Capability::Files.refusal());
        }
        let access = self.access()?;
        let view = match root {
            Root::Suite => &access.files,
            Root::Workspace => &access.workspace,
        };
        view.clone().ok_or_else(|| grant_key(root).refusal())
    }
}

impl files::Host for CallState {
    fn paths(&mut self, root: Root) -> Result<Vec<String>> {
        let view = self.view(root, "")?;
        let paths: Vec<_> =
            view.entries.keys().filter(|path| (view.is_granted)(path)).cloned().collect();
        paths.iter().try_for_each(|path| self.host.charge(path.len()))?;
        Ok(paths)
    }

    fn size(&mut self, root: Root, path: String) -> Result<Result<u64, FileError>> {
        Ok(self.view(root, &path)?.content(root, &path)?.map(|content| content.len() as u64))
    }

    fn read(
        &mut self,
        root: Root,
        path: String,
        offset: u64,
        length: u64,
    ) -> Result<Result<Vec<u8>, FileError>> {
        let view = self.view(root, &path)?;
        let part = view.content(root, &path)?.map(|content| {
            let within = |position: u64| position.min(content.len() as u64) as usize;
            &content[within(offset)..within(offset.saturating_add(length))]
        });
        self.host.charge(part.map_or(0, <[u8]>::len))?;
        Ok(part.map(<[u8]>::to_vec))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::failure::FailureKind;

    fn look_up(root: Root, path: &str) -> Result<Result<usize, FileError>, CallFailure> {
        let file = || FileEntry::File(b"abc"[..].into());
        let entries = [("in/a", file()), ("in/link", FileEntry::Special), ("secret", file())];
        let view = FileView {
            entries: Arc::new(entries.map(|(path, entry)| (path.to_owned(), entry)).into()),
            is_granted: Arc::new(|path| path.starts_with("in/")),
        };
        view.content(root, path).map(|content| content.map(<[u8]>::len))
    }

    #[test]
    fn granted_paths_give_content_or_an_error_to_handle() {
        assert_eq!(look_up(Root::Suite, "in/a"), Ok(Ok(3)));
        assert_eq!(look_up(Root::Suite, "in/b"), Ok(Err(FileError::NotFound)));
        assert_eq!(look_up(Root::Workspace, "in/link"), Ok(Err(FileError::NotAFile)));
    }

    #[test]
    fn other_paths_end_the_call() {
        for path in ["secret", "absent", "in/../secret", "/in/a", "in//a", "in/./a", "", "in/link"]
        {
            assert_eq!(look_up(Root::Suite, path).unwrap_err().kind, FailureKind::Denied);
        }
    }
}
